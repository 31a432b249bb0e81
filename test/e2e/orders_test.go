//go:build e2e

package e2e

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
)

const (
	ordersPassword = "a long zq8wk3vb7xm2"
	webhookSecret  = "shared-with-the-provider"
)

// shop is examples/orders as a TeloApplication, with a database, a mail server and a collector of its own.
type shop struct {
	tenant
	database *pgx.Conn
	mail     *mailServer

	mu       sync.Mutex
	exported strings.Builder
	// spans has the name of each span, after the namespace and the application that it came from.
	spans map[string]bool
}

func (s *shop) collect(_ http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exported.Write(body)
	traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(body)
	if request.URL.Path != "/v1/traces" || err != nil {
		return
	}
	for _, resource := range traces.ResourceSpans().All() {
		origin := resource.Resource().Attributes().AsRaw()
		for _, span := range resource.ScopeSpans().At(0).Spans().All() {
			s.spans[fmt.Sprint(origin["k8s.namespace.name"], "/", origin["telo.application.name"], " ", span.Name())] = true
		}
	}
}

func openShop(t *testing.T) *shop {
	s := &shop{tenant: newTenant(t), mail: startMailServer(t), spans: map[string]bool{}}
	address, err := url.Parse(os.Getenv("TELO_TEST_POSTGRES_URL"))
	require.NoError(t, err)
	connect := func() *pgx.Conn {
		connection, err := pgx.Connect(t.Context(), address.String())
		require.NoError(t, err)
		t.Cleanup(func() { _ = connection.Close(context.WithoutCancel(t.Context())) })
		return connection
	}
	name := fmt.Sprint("orders_", time.Now().UnixNano())
	_, err = connect().Exec(t.Context(), "CREATE DATABASE "+name)
	require.NoError(t, err)
	address.Path = name
	s.database = connect()

	collector := httptest.NewServer(http.HandlerFunc(s.collect))
	t.Cleanup(collector.Close)
	s.kubectl("create", "secret", "generic", "orders", "--from-literal=DATABASE_URL="+address.String(),
		"--from-literal=WRAP_KEY=8c1f0e7d5b3a49268c1f0e7d5b3a4926", "--from-literal=WEBHOOK_SECRET="+webhookSecret)
	s.kubectl("apply", "-k", projectPath("examples/orders"))
	s.await("orders", v1alpha1.ReadyCondition)
	s.setEnv("orders", append(s.mail.variables(), v1alpha1.EnvVar{Name: "COLLECTOR_URL", Value: collector.URL})...)
	s.await("orders", v1alpha1.ReadyCondition)
	return s
}

// client returns what sends a request such as "GET /path" with one header, and gives its status and body.
func (s *shop) client(header, text string) func(line, body string) string {
	base := strings.TrimSuffix(s.url("orders"), "/")
	return func(line, body string) string {
		method, path, _ := strings.Cut(line, " ")
		request, err := http.NewRequestWithContext(s.Context(), method, base+path, strings.NewReader(body))
		if err != nil {
			return err.Error()
		}
		request.Header.Set(header, text)
		if body != "" {
			request.Header.Set("Content-Type", "application/json")
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return fmt.Sprint(response.StatusCode, " ", string(answer))
	}
}

func (s *shop) trySignIn(email, password string) string {
	return s.client("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(email+":"+password)))("POST /token", "")
}

func (s *shop) signIn(email string) (token string) {
	var answer struct{ Token string }
	text := s.trySignIn(email, ordersPassword)
	require.NoError(s, json.Unmarshal([]byte(strings.TrimPrefix(text, "200 ")), &answer), text)
	return answer.Token
}

func (s *shop) providerAt(at time.Time, body string) func(line, body string) string {
	mac := hmac.New(sha256.New, []byte(webhookSecret))
	fmt.Fprint(mac, at.Unix(), ".", body)
	return s.client("X-Signed", fmt.Sprintf("t=%d,v1=%x", at.Unix(), mac.Sum(nil)))
}

func TestTheOrdersExampleServesItsCustomersAndNobodyElse(t *testing.T) {
	if os.Getenv("TELO_TEST_POSTGRES_URL") == "" {
		t.Skip("TELO_TEST_POSTGRES_URL is not set")
	}
	manager := cluster.StartManager(t, "--allow-egress=127.0.0.1/32")
	s := openShop(t)

	stranger := s.client("Accept", "*/*")
	signUp := func(email string) string {
		return stranger("POST /users", `{"email":"`+email+`","password":"`+ordersPassword+`"}`)
	}
	assert.Equal(t, `201 {"id":1}`, signUp("ada@example.com"))
	assert.Equal(t, `201 {"id":2}`, signUp("bob@example.com"))
	assert.Regexp(t, "^409", signUp("Ada@example.com"))
	assert.Equal(t, s.trySignIn("eve@example.com", ordersPassword), s.trySignIn("ada@example.com", "another password"))
	assert.Regexp(t, "^401", stranger("GET /api/orders", ""))

	token := s.signIn("ada@example.com")
	ada, bob := s.client("Authorization", "Bearer "+token), s.client("Authorization", "Bearer "+s.signIn("bob@example.com"))
	for i := 1; i <= 3; i++ {
		assert.Regexp(t, "^201", ada("POST /api/orders", fmt.Sprintf(`{"reference":"A-%d","cents":500}`, i)))
	}
	assert.Regexp(t, "^409", ada("POST /api/orders", `{"reference":"A-1","cents":1}`))
	assert.Regexp(t, `^200 .*"A-1".*"A-2".*"next":2}$`, ada("GET /api/orders?limit=2", ""))
	assert.Equal(t, `200 {"orders":[{"id":3,"reference":"A-3","cents":500,"paid":0,"status":"placed"}],"next":null}`, ada("GET /api/orders?limit=2&after=2", ""))
	assert.Equal(t, `200 {"orders":[],"next":null}`, bob("GET /api/orders", ""))
	assert.Regexp(t, "^403", bob("GET /api/all-orders", ""))

	const payment = `{"id":"p-1","order":1,"cents":200}`
	provider := s.providerAt(time.Now(), payment)
	var deliveries sync.WaitGroup
	var credited atomic.Int64
	for range 8 {
		deliveries.Go(func() {
			answer := provider("POST /payments", payment)
			assert.Regexp(t, "^200", answer)
			credited.Add(int64(strings.Count(answer, "true")))
		})
	}
	deliveries.Wait()
	assert.Equal(t, int64(1), credited.Load())
	assert.Regexp(t, "^401", provider("POST /payments", strings.Replace(payment, "p-1", "p-2", 1)))
	assert.Regexp(t, "^401", s.providerAt(time.Now().Add(-time.Hour), payment)("POST /payments", payment))

	_, err := s.database.Exec(t.Context(), "UPDATE users SET roles = '{clerk}' WHERE id = 2")
	require.NoError(t, err)
	clerkToken := s.signIn("bob@example.com")
	clerk := s.client("Authorization", "Bearer "+clerkToken)
	assert.Contains(t, clerk("GET /api/all-orders", ""), `{"id":1,"reference":"A-1","cents":500,"paid":200,"status":"placed"}`)

	for range 8 {
		assert.Regexp(t, "^401", s.trySignIn("ada@example.com", "a guess"))
	}
	assert.Regexp(t, "^429", s.trySignIn("ada@example.com", ordersPassword))

	require.Eventually(t, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		from := s.namespace + "/orders "
		return s.spans[from+"POST /payments"] && s.spans[from+"WITH"] && strings.Contains(s.exported.String(), "A payment was reported")
	}, time.Minute, 100*time.Millisecond)
	s.receiptsOutliveAnOutage()
	s.anOrderIsFulfilledAcrossAnUpdate(token, clerkToken)
	assert.Regexp(t, "^200", s.client("Authorization", "Bearer "+token)("GET /api/orders", ""), "a token outlives its revision")

	s.mu.Lock()
	defer s.mu.Unlock()
	assert.Contains(t, manager.Log(), "A user signed up")
	for _, credential := range []string{"zq8wk3vb7xm2", webhookSecret, token[len(token)-20:], "$argon2id"} {
		assert.NotContains(t, manager.Log()+s.exported.String(), credential)
	}
}
