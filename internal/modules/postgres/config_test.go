package postgres_test

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/sql/sqltest"
)

func TestPasswordsAndFormsOfConnectionString(t *testing.T) {
	address, role := create(t), "user_"+strings.ToLower(rand.Text())
	admin := sqltest.Postgres(address.String()).Start(t, "")
	admin.Rows("CREATE ROLE " + role + " LOGIN")
	defer admin.Rows("DROP ROLE " + role)
	const query = "SELECT current_user AS name"
	want := `[{"name":"` + role + `"}]`
	for _, password := range []string{`a^b|c{d}`, `p@ss:w#rd?`, `"quoted"<é>[x]\`, `a b/c%+&='`} {
		admin.Rows("ALTER ROLE " + role + " PASSWORD $$" + password + "$$")
		forms := []string{
			"postgres://" + url.UserPassword(role, password).String() + "@" + address.Host + address.Path,
			"postgresql://" + address.Host + address.Path + "?user=" + role + "&password=" + url.QueryEscape(password) + "\n",
			fmt.Sprintf("host=%s port = %s dbname=%s user=%s password='%s'", address.Hostname(), address.Port(), address.Path[1:], role,
				strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(password)),
		}
		if !strings.ContainsAny(password, " /%") {
			forms = append(forms, "postgres://"+role+":"+password+"@"+address.Host+address.Path)
		}
		for _, form := range forms {
			assert.Equal(t, want, connect(t, form, nil, query), form)
		}
		env := map[string]string{"PGHOST": address.Hostname(), "PGPORT": address.Port(), "PGDATABASE": address.Path[1:], "PGUSER": role, "PGPASSWORD": password}
		assert.Equal(t, want, connect(t, "postgres://", env, query))
	}
}

func TestTheSessionGetsItsSettings(t *testing.T) {
	address := create(t).String() + "&options=-c%20work_mem=7MB&pool_max_conns=x&schema=ignored"
	assert.JSONEq(t, `[{"a":"7MB","b":"my shop"}]`, connect(t, address, map[string]string{"PGAPPNAME": "my shop"},
		"SELECT current_setting('work_mem') a, current_setting('application_name') b"))
}

func TestTheFilesOfTheProcessAreNotRead(t *testing.T) {
	address, home := create(t), t.TempDir()
	password, _ := address.User.Password()
	require.NoError(t, os.WriteFile(filepath.Join(home, ".pgpass"), []byte("*:*:*:*:"+password), 0o600))
	require.NoError(t, os.Mkdir(filepath.Join(home, ".postgresql"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, ".postgresql", "root.crt"), []byte("no certificate"), 0o600))
	t.Setenv("HOME", home)
	t.Setenv("PGPASSWORD", password)
	address.RawQuery = "sslmode=require"
	assert.JSONEq(t, `[{"n":1}]`, connect(t, address.String(), nil, "SELECT 1 AS n"))
	address.User = url.User("postgres")
	assert.Contains(t, connect(t, address.String(), nil, "SELECT 1"), "password authentication failed")
}

func TestAFailureToConnectQuotesNoPartOfTheString(t *testing.T) {
	address := create(t)
	for text, problem := range map[string]string{
		strings.Replace(address.String(), "//postgres:", "//hunter2:", 1): "password authentication failed",
		strings.Replace(address.String(), address.Path, "/hunter2", 1):    "does not exist",
		address.String() + "&target_session_attrs=hunter2":                "unknown target_session_attrs",
		address.String() + "&sslmode=require&sslrootcert=hunter2":         "no such file",
	} {
		failure := connect(t, text, nil, "SELECT 1")
		assert.Contains(t, failure, problem)
		assert.NotContains(t, failure, "hunter2")
		assert.NotContains(t, failure, address.Host)
	}
}
