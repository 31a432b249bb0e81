package standard_test

// entrance is a way for a secret to enter an application.
type entrance struct {
	// header goes into the application's document, and resources beside the one that fails.
	header, resources string
	// read is the expression that gives the secret.
	read string
	// fromSecret makes the host name the variables as secret.
	fromSecret bool
	// inLibrary puts the header and what fails into a library.
	inLibrary bool
}

// TOKEN holds the secret, and DOCUMENT a JSON object that has it as a value and as a key.
var entrances = map[string]entrance{
	"secrets":  {header: "secrets: { token: { env: TOKEN, type: string } }", read: "secrets.token"},
	"variable": {header: "variables: { token: { env: TOKEN, type: string } }", read: "variables.token", fromSecret: true},
	"Config.Env variable": {
		resources: "{ kind: Config.Env, metadata: { name: env }, variables: { token: { env: TOKEN, type: string } } }",
		read:      "resources.env.token", fromSecret: true,
	},
	"Config.Env secret": {
		resources: "{ kind: Config.Env, metadata: { name: env }, secrets: { token: { env: TOKEN, type: string } } }",
		read:      "resources.env.token",
	},
	"Config.Variables": {
		resources: store + "{ kind: Config.Variables, metadata: { name: env }, storeRef: { name: store }, keys: { token: TOKEN } }",
		read:      "resources.env.token", fromSecret: true,
	},
	"Config.Secrets": {
		resources: store + "{ kind: Config.Secrets, metadata: { name: env }, storeRef: { name: store }, keys: { token: TOKEN } }",
		read:      "resources.env.token",
	},
	"JSON value": {header: "secrets: { all: { env: DOCUMENT, type: object } }", read: "string(secrets.all.inner.token)"},
	"JSON key":   {header: "secrets: { all: { env: DOCUMENT, type: object } }", read: "string(keys(secrets.all.byKey)[0])"},
	"JSON text": {
		header: "variables: { all: { env: DOCUMENT, type: string } }",
		read:   "string(parseJson(variables.all).inner.token)", fromSecret: true,
	},
	"Kube.Object": {
		resources: "{ kind: Kube.Object, metadata: { name: found }, adopt: true, object: { apiVersion: v1, kind: Secret, metadata: { name: found } } }",
		read:      "base64Decode(string(resources.found.object.data.token))",
	},
	"import": {header: "secrets: { token: { type: string } }", read: "secrets.token", inLibrary: true},
}

const store = "{ kind: Config.EnvironmentVariableStore, metadata: { name: store }, schema: { TOKEN: { type: string } } }\n---\n"

// derivations are what an expression makes of the secret $S.
var derivations = []string{
	"$S",
	"$S.substring(3, 14)",
	"upper($S)",
	"lower($S.substring(5))",
	"'before' + $S + 'after'",
	"base64Encode($S)",
	"base64Encode('user:' + $S)",
	"base64Encode(upper($S))",
	"base64Encode(base64Encode($S))",
	"urlEncode($S)",
	"urlEncode(base64Encode($S))",
	"bytes($S).hex()",
	"json($S)",
	"join(reverse(split($S, '')), '')",
}

// failingSteps each fail because of the value $V. The resource db is a SQLite database.
var failingSteps = map[string]string{
	"int":              `value: !cel "int($V)"`,
	"double":           `value: !cel "double($V + 'x')"`,
	"bool":             `value: !cel "bool($V)"`,
	"timestamp":        `value: !cel "timestamp($V)"`,
	"duration":         `value: !cel "duration($V)"`,
	"zone":             `value: !cel "today($V)"`,
	"UUID":             `value: !cel "uuidVersion($V + 'x')"`,
	"JSON":             `value: !cel "parseJson('{' + json($V) + ': ?}')"`,
	"RE2":              `value: !cel "regexExtract('', '(' + $V + '(')"`,
	"RE2 flags":        `value: !cel "regexExtract('', '', $V)"`,
	"ECMAScript":       `value: !cel "'a'.matches('(' + $V + '(')"`,
	"index":            `value: !cel "dyn({'a': 1})[$V]"`,
	"available keys":   `value: !cel "dyn({$V: 1}).absent"`,
	"switch":           `switch: !cel "$V", cases: { a: [] }`,
	"thrown message":   `throw: { code: REFUSED, message: !cel "'refused ' + $V" }`,
	"thrown code":      `throw: { code: !cel "'REFUSED_' + $V" }`,
	"thrown data":      `throw: { code: REFUSED, data: !cel "{'value': $V, $V: [bytes($V)]}" }`,
	"unknown property": `invoke: { kind: Run.Value, value: 1, inputType: { type: object, additionalProperties: false } }, inputs: !cel "dyn({$V: 1})"`,
	"path of a violation": `invoke: { kind: Run.Value, value: 1, inputType: { type: object, additionalProperties: { type: string } } }, ` +
		`inputs: !cel "dyn({$V: 1})"`,
	"delay":          `invoke: { kind: Timer.Delay }, inputs: { duration: !cel "$V" }`,
	"collection":     `invoke: { kind: Run.Iteration, collection: !cel inputs.v, steps: [{ name: a, value: 1 }] }, inputs: { v: !cel "$V" }`,
	"YAML alias":     `invoke: { kind: Yaml.Parse }, inputs: { text: !cel "'a: *' + $V" }`,
	"YAML key":       `invoke: { kind: Yaml.Parse }, inputs: { text: !cel "'{' + json($V) + ': 1, ' + json($V) + ': 2}'" }`,
	"SQL syntax":     `invoke: { kind: Sql.Query, connection: !ref db }, inputs: { sql: !cel "'SELECT 1 FROM absent a ' + $V" }`,
	"SQL table":      `invoke: { kind: Sql.Query, connection: !ref db }, inputs: { sql: !cel "'SELECT 1 FROM [' + $V + ']'" }`,
	"SQL value":      `invoke: { kind: Sql.Query, connection: !ref db }, inputs: { sql: "SELECT json_extract('{}', ?)", bindings: [!cel "$V"] }`,
	"URL":            `invoke: { kind: Http.Request }, inputs: { url: !cel "'http://service/' + $V + '?key=' + $V" }`,
	"host":           `invoke: { kind: Http.Request }, inputs: { url: !cel "'http://' + $V" }`,
	"header":         `invoke: { kind: Http.Request }, inputs: { url: "http://service", headers: !cel "{$V + ' :': $V}" }`,
	"file":           `invoke: { kind: Fs.File }, inputs: { path: !cel "'absent/' + $V" }`,
	"program":        `invoke: { kind: Shell.Command, host: { kind: Shell.LocalHost } }, inputs: { args: [./absent, !cel "$V"] }`,
	"assertion":      `invoke: !ref Assert.equals , inputs: { actual: !cel "$V", expected: other }`,
	"JavaScript":     `invoke: { kind: JS.Script, code: "function main({ v }) { return BigInt(v + 'x') }" }, inputs: { v: !cel "$V" }`,
	"JavaScript key": `invoke: { kind: JS.Script, code: "function main({ v }) { return null[v] }" }, inputs: { v: !cel "$V" }`,
	"JavaScript code": `invoke: { kind: JS.Script, code: "function main({ v }) { throw Object.assign(new Error(v), { code: v, data: v }) }" }, ` +
		`inputs: { v: !cel "$V" }`,
	"Starlark": `invoke: { kind: Starlark.Script, code: "def run(i): print(i['v']); return {}[i['v']]" }, inputs: { v: !cel "$V" }`,
}

// failingResources each fail to start because of the value $V.
var failingResources = map[string]string{
	"expression": `kind: SQLite.Connection, file: !cel "string(int($V))"`,
	"database":   `kind: SQLite.Connection, file: !cel "'telo.yaml/' + $V"`,
	"PostgreSQL": `kind: Postgres.Connection, connectionString: !cel "'postgres://' + $V + ':' + $V + '@service/' + $V + '?sslmode=disable'"`,
	"Redis":      `kind: Redis.Store, url: !cel "'redis://service/' + $V + 'x'"`,
	"cron":       `kind: Schedule.Cron, cron: !cel "$V", invoke: { kind: Run.Value, value: 1 }`,
}
