-- Starts a second, headless Neovim with the configuration in arg[1], and sends it keys.
local editor = vim.fn.jobstart({ 'nvim', '--embed', '--headless', '-n', '-i', 'NONE', '-u', arg[1], 'telo.yaml' }, { rpc = true })

local function type(keys) vim.rpcrequest(editor, 'nvim_input', keys) end

-- await waits until a Lua expression in the editor gives a text that contains the wanted one.
local function await(expression, wanted)
  local found
  local done = vim.wait(60000, function()
    found = tostring(vim.rpcrequest(editor, 'nvim_exec_lua', 'return ' .. expression, {}))
    return found:find(wanted, 1, true) ~= nil
  end, 20)
  assert(done, ('%s is %q, without %q'):format(expression, found, wanted))
  print(found)
end

local line = 'vim.api.nvim_get_current_line()'
local problems = [['problems: [' .. vim.iter(vim.diagnostic.get(0)):map(function(d) return d.code end):join(' ') .. ']']]
local menu = [['menu: ' .. vim.iter(vim.fn.complete_info().items):map(function(item) return item.abbr end):join(' ') .. ';']]
local popup = [[vim.b.lsp_floating_preview and table.concat(vim.fn.getbufline(vim.fn.winbufnr(vim.b.lsp_floating_preview), 1, '$'), ' ')]]

await('vim.bo.omnifunc', 'lsp')

-- A typo is reported, and its fix is applied.
type('/!ref main<CR>wwcwmian<Esc>')
await(problems, '[UNRESOLVED_REFERENCE]')
vim.rpcrequest(editor, 'nvim_exec_lua', 'vim.ui.select = function(items, _, choose) choose(items[1], 1) end', {})
type('gra')
await(line, '- !ref main')
await(problems, '[]')

-- A dot opens the menu, inside quotes that are not closed yet.
type('/output:<CR>Coutput: !interpolate "😀 ${{ steps.bill.result.')
await(menu, 'menu: gross;')
type('<C-n><C-y> }} ${{ variables.audience }}"<Esc>')
await(line, '"😀 ${{ steps.bill.result.gross }} ${{ variables.audience }}"')
await(problems, '[]')

-- Only a mount is offered for a mount.
type('/mount: <CR>Cmount: <C-x><C-o>')
await(menu, 'menu: api;')
type('<C-n><C-y><Esc>')
await(line, 'mount: !ref api')

type('gg/Http.Server<CR>K')
await(popup, 'Http.Server: Telo.Service')

type('/Billing.total<CR><C-]>')
await([[vim.fn.expand('%:.') .. ':' .. vim.fn.line('.')]], 'billing/telo.yaml:10')
vim.fn.jobstop(editor)
