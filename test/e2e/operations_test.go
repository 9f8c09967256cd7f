package e2e

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/certs/certtest"
	"github.com/eclusa-data/eclusa/internal/doctor"
	"github.com/eclusa-data/eclusa/test/harness"
)

// operated is an `eclusa serve` with a listener for metrics.
type operated struct {
	*exec.Cmd
	api, web, probes string
}

func operate(t *testing.T, install *harness.Install, args ...string) operated {
	s := operated{Cmd: install.Command(append([]string{"serve", "--listen=127.0.0.1:0", "--web-listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0"}, args...)...)}
	output, err := s.StdoutPipe()
	require.NoError(t, err)
	s.Stderr = s.Stdout
	require.NoError(t, s.Start())
	t.Cleanup(func() { _ = s.Process.Kill(); _ = s.Wait() })
	var shown string
	for lines := bufio.NewScanner(output); s.probes == "" && lines.Scan(); {
		shown += lines.Text() + "\n"
		for label, address := range map[string]*string{"  API ": &s.api, "  Temporal Web ": &s.web, "metrics are at ": &s.probes} {
			if _, rest, found := strings.Cut(lines.Text(), label); found {
				*address = strings.TrimSuffix(strings.TrimSpace(rest), "/metrics")
			}
		}
	}
	require.NotEmpty(t, s.probes, shown)
	go func() { _, _ = io.Copy(io.Discard, output) }()
	return s
}

func TestTheAPIBehindTLS(t *testing.T) {
	install, first, second := harness.NewEmbedded(t), certtest.New(t), certtest.New(t)
	files := first.Issue("127.0.0.1")
	server := operate(t, install, "--tls-cert", files.Cert, "--tls-key", files.Key)
	require.True(t, strings.HasPrefix(server.api, "https://"), server.api)

	remote := harness.NewEmbedded(t)
	remote.Env = []string{"ECLUSA_SERVER=" + server.api, "ECLUSA_API_KEY=" + install.Key("viewer")}
	assert.Contains(t, remote.Run("sql", "--server-ca", first.File, "SELECT 6 * 7"), "42")
	assert.Contains(t, remote.Fail("sql", "SELECT 1"), "certificate")

	rest := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: first.Pool}}
	defer rest.CloseIdleConnections()
	answer, err := (&http.Client{Transport: rest}).Get(server.api + "/readyz")
	require.NoError(t, err)
	defer answer.Body.Close()
	assert.Equal(t, http.StatusOK, answer.StatusCode)
	plain := harness.API{T: t, URL: strings.Replace(server.api, "https", "http", 1)}
	assert.Equal(t, http.StatusBadRequest, plain.Do("GET", "/healthz", "").Status)

	renewed := second.Issue("127.0.0.1")
	require.NoError(t, os.Rename(renewed.Cert, files.Cert))
	require.NoError(t, os.Rename(renewed.Key, files.Key))
	assert.Contains(t, remote.Run("sql", "--server-ca", second.File, "SELECT 6 * 7"), "42")
	assert.Contains(t, remote.Fail("sql", "--server-ca", first.File, "SELECT 1"), "certificate")
}

func TestMetricsCountWorkAndNameNoTenant(t *testing.T) {
	install := harness.NewEmbedded(t)
	server := operate(t, install)
	install.Run("run", harness.Example())
	api := harness.API{T: t, URL: server.api, Key: install.Key("member")}
	api.Intake(orders, `{"pedido_id": "P009", "quantidade": "1", "preco_unitario_centavos": "1"}`)
	api.Query("SELECT FROM")
	task := api.Run("guia_pedidos")
	assert.Equal(t, http.StatusUnauthorized, harness.API{T: t, URL: server.api}.Do("GET", "/metrics", "").Status)

	var shown string
	until(t, "both runs are counted", func() bool {
		shown = harness.API{T: t, URL: server.probes}.Do("GET", "/metrics", "").Body
		return strings.Contains(shown, `eclusa_tasks_total{kind="pipeline_run",outcome="completed"} 2`)
	})
	for _, want := range []string{
		"eclusa_intake_rows_total 4\n",
		`eclusa_requests_total{code="OK",method="IntakeService/Intake"} 1`,
		`eclusa_requests_total{code="InvalidArgument",method="QueryService/Query"} 1`,
		`eclusa_requests_total{code="Unauthenticated",method="REST"} 1`,
		"go_goroutines ", "temporal_workflow_completed_total{",
	} {
		assert.Contains(t, shown, want)
	}
	assert.NotRegexp(t, `pedidos|"dev"|`+task.Id, shown)

	history := harness.API{T: t, URL: server.web}.Do("GET", fmt.Sprintf("/api/v1/namespaces/eclusa/workflows/task-%s-1/history", task.Id), "")
	assert.Regexp(t, `"fairnessKey":\s*"[0-9a-f]{32}"`, history.Body)
}

func TestADrainFailsReadinessAndFinishesRequests(t *testing.T) {
	install := harness.NewEmbedded(t)
	server := operate(t, install, "--drain-timeout=5m")
	key, probes := install.Key("viewer"), harness.API{T: t, URL: server.probes}
	require.Equal(t, http.StatusOK, probes.Do("GET", "/readyz", "").Status)

	// The server asks for the body once the request is in progress.
	const body = `{"sql": "SELECT 6 * 7"}`
	conn, err := net.Dial("tcp", strings.TrimPrefix(server.api, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "POST /api/v1/query HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", key, len(body))
	require.NoError(t, err)
	replies := bufio.NewReader(conn)
	interim, err := replies.ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, interim, "100 Continue")

	require.NoError(t, server.Process.Signal(syscall.SIGTERM))
	until(t, "the server drains", func() bool { return probes.Do("GET", "/readyz", "").Body == "draining\n" })
	assert.Equal(t, http.StatusOK, probes.Do("GET", "/healthz", "").Status)

	_, err = io.WriteString(conn, body)
	require.NoError(t, err)
	answer, err := io.ReadAll(replies)
	require.NoError(t, err)
	assert.Contains(t, string(answer), `[["42"]]`)
	assert.NoError(t, server.Wait())
}

func TestDoctorOnADataDirectory(t *testing.T) {
	install := harness.NewEmbedded(t)
	install.Run("sql", "SELECT 1")
	assert.Regexp(t, `ok +catalog .* is sound`, install.Run("doctor"))

	expired := certtest.New(t).IssueUntil("eclusa.test", time.Now().Add(-time.Hour))
	stdout, _, err := install.Try("doctor", "--json", "--tls-cert", expired.Cert, "--tls-key", expired.Key)
	require.Error(t, err)
	var report struct{ Findings []doctor.Finding }
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	require.Len(t, report.Findings, 3)
	assert.Equal(t, doctor.Problem, report.Findings[1].Status)
	assert.Contains(t, report.Findings[1].Detail, "expired")
}

func TestAWorkerRefusesDuckDB(t *testing.T) {
	install := harness.NewEmbedded(t)
	assert.Contains(t, install.Fail("worker"), "a DuckDB warehouse: set bigquery-project")
	assert.NoDirExists(t, install.Dir)
}
