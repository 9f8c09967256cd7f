package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// API calls a server over HTTP with one key.
type API struct {
	T        testing.TB
	URL, Key string
	Header   http.Header
}

// API returns a caller with a key.
func (s *Server) API(key string) API { return API{T: s.T, URL: s.URL, Key: key} }

// With returns a caller that also sends a header.
func (a API) With(name, value string) API {
	if a.Header = a.Header.Clone(); a.Header == nil {
		a.Header = http.Header{}
	}
	a.Header.Set(name, value)
	return a
}

// Reply is a server's answer.
type Reply struct {
	Status int
	Body   string
}

// Send makes a request. It fails only if there is no answer.
func (a API) Send(method, path, body string) (Reply, error) {
	return a.SendContext(context.Background(), method, path, body)
}

// SendContext is Send that gives up when a context ends.
func (a API) SendContext(ctx context.Context, method, path, body string) (Reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.URL+path, strings.NewReader(body))
	if err != nil {
		return Reply{}, err
	}
	request.Close = setUp != "" // so that the next one reaches another gateway
	if a.Header != nil {
		request.Header = a.Header.Clone()
	}
	if a.Key != "" {
		request.Header.Set("Authorization", "Bearer "+a.Key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return Reply{Status: response.StatusCode, Body: string(content)}, err
}

// Do makes a request that must get an answer.
func (a API) Do(method, path, body string) Reply {
	a.T.Helper()
	reply, err := a.Send(method, path, body)
	require.NoError(a.T, err)
	return reply
}

// OK makes a request that must succeed, and decodes the answer if a message is given.
func (a API) OK(method, path, body string, into ...proto.Message) {
	a.T.Helper()
	reply := a.Do(method, path, body)
	require.Equal(a.T, http.StatusOK, reply.Status, "%s %s: %s", method, path, reply.Body)
	for _, message := range into {
		require.NoError(a.T, protojson.Unmarshal([]byte(reply.Body), message))
	}
}

// IntakePath is the route of CONNECTOR.TABLE.
func IntakePath(table string) string {
	connector, name, _ := strings.Cut(table, ".")
	return fmt.Sprintf("/api/v6/staging/intake/%s?connectorId=%s", name, connector)
}

// Intake sends records that must be stored.
func (a API) Intake(table, records string) *pb.IntakeResponse {
	a.T.Helper()
	response := &pb.IntakeResponse{}
	a.OK("POST", IntakePath(table), records, response)
	return response
}

// Query runs SQL that may fail.
func (a API) Query(sql string) Reply {
	a.T.Helper()
	body, err := json.Marshal(map[string]string{"sql": sql})
	require.NoError(a.T, err)
	return a.Do("POST", "/api/v1/query", string(body))
}

// Rows runs SQL that must succeed, and returns its rows as compact JSON.
func (a API) Rows(sql string) string {
	a.T.Helper()
	reply := a.Query(sql)
	require.Equal(a.T, http.StatusOK, reply.Status, "%s: %s", sql, reply.Body)
	var answer struct{ Rows json.RawMessage }
	require.NoError(a.T, json.Unmarshal([]byte(reply.Body), &answer))
	var compact bytes.Buffer
	require.NoError(a.T, json.Compact(&compact, answer.Rows))
	return compact.String()
}

// Start starts a run, and returns its task's id.
func (a API) Start(pipeline string) string {
	a.T.Helper()
	task := &pb.Task{}
	a.OK("POST", "/api/v1/pipelines/"+pipeline+"/run", "{}", task)
	return task.Id
}

// Follow follows a task until done says so, or until it ends. It returns the task and its log so far.
func (a API) Follow(id string, done func(task *pb.Task, log string) bool) (task *pb.Task, log string) {
	a.T.Helper()
	request, err := http.NewRequest("GET", a.URL+"/api/v1/tasks/"+id+"/follow", nil)
	require.NoError(a.T, err)
	request.Header.Set("Authorization", "Bearer "+a.Key)
	response, err := http.DefaultClient.Do(request)
	require.NoError(a.T, err)
	defer response.Body.Close()
	for lines := json.NewDecoder(response.Body); lines.More(); {
		var line struct{ Result, Error json.RawMessage }
		require.NoError(a.T, lines.Decode(&line))
		require.NotEmpty(a.T, line.Result, "%s", line.Error)
		update := &pb.TaskUpdate{}
		require.NoError(a.T, protojson.Unmarshal(line.Result, update))
		for _, entry := range update.Logs {
			log += entry.Message + "\n"
		}
		if task = update.Task; done(task, log) {
			break
		}
	}
	return task, log
}

// Await follows a task to its end, which must have a given status.
func (a API) Await(id string, want pb.Task_Status) (task *pb.Task, log string) {
	a.T.Helper()
	task, log = a.Follow(id, func(*pb.Task, string) bool { return false })
	require.Equal(a.T, want.String(), task.Status.String(), log)
	return task, log
}

// Run runs a pipeline, which must complete.
func (a API) Run(pipeline string) *pb.Task {
	a.T.Helper()
	task, _ := a.Await(a.Start(pipeline), pb.Task_COMPLETED)
	return task
}

// For returns the same caller for a subtest.
func (a API) For(t testing.TB) API {
	a.T = t
	return a
}
