-- The health of a TeloApplication, for Argo CD. It needs none of Lua's optional libraries.
local status = obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end

local function holds(name)
  return conditions[name] ~= nil and conditions[name].status == "True"
end

-- Ready's message leads with the root cause.
local function health(name, condition)
  return { status = name, message = (condition or conditions.Ready or {}).message }
end

-- A sync waits for Healthy or Degraded. Suspended would keep it waiting for ever, so it is never the answer.
local suspended = obj.spec.suspend

if status.observedGeneration ~= obj.metadata.generation then
  return { status = "Progressing", message = "Waiting for the manager to see this spec" }
elseif holds("Stalled") then
  return health("Degraded")
elseif holds("RecoveryFailed") then
  return health("Degraded", conditions.RecoveryFailed)
elseif conditions.Healthy ~= nil and conditions.Healthy.status == "False" and (holds("Ready") or suspended) then
  return health("Degraded", conditions.Healthy)
elseif suspended and holds("Healthy") then
  return { status = "Healthy", message = "Suspended; the ready revision stays as it is" }
elseif holds("Ready") and not holds("Reconciling") then
  return health("Healthy")
elseif suspended then
  return health("Degraded")
end
return health("Progressing")
