package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

// patience is how long anything may take before it counts as stuck.
const patience = 10 * time.Minute

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// await asks until the answer is yes or an error.
func await(ctx context.Context, what string, done func(context.Context) (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("stuck: waited %s for %s", patience, what))
	defer cancel()
	for began := time.Now(); ; {
		if yes, err := done(ctx); yes || err != nil {
			return err
		}
		if err := pause(ctx, 20*time.Millisecond+min(time.Since(began)/10, time.Second)); err != nil {
			return err
		}
	}
}

// client calls an installation that keeps dying.
type client struct{ api harness.API }

// try makes a request once. Being unavailable counts as no answer, and any other refusal is an error.
func (c client) try(ctx context.Context, method, path, body string) (answer string, answered bool, err error) {
	reply, unanswered := c.api.SendContext(ctx, method, path, body)
	answered = unanswered == nil && reply.Status != http.StatusServiceUnavailable
	if answered && reply.Status != http.StatusOK {
		err = fmt.Errorf("%s %s %s: %d %s", method, path, body, reply.Status, reply.Body)
	}
	return reply.Body, answered, err
}

// call repeats a request until it is answered. Either message may be nil.
func (c client) call(ctx context.Context, method, path string, request, response proto.Message) error {
	var body []byte
	if request != nil {
		var err error
		if body, err = protojson.Marshal(request); err != nil {
			return err
		}
	}
	return await(ctx, "an answer to "+method+" "+path, func(ctx context.Context) (bool, error) {
		answer, answered, err := c.try(ctx, method, path, string(body))
		if answered && err == nil && response != nil {
			err = protojson.Unmarshal([]byte(answer), response)
		}
		return answered, err
	})
}

// rows runs a query whose columns are some of row's.
func (c client) rows(ctx context.Context, sql string) ([]row, error) {
	var records []map[string]any
	for request := (&pb.QueryRequest{Sql: sql}); request != nil; {
		page := &pb.QueryResponse{}
		if err := c.call(ctx, "POST", "/api/v1/query", request, page); err != nil {
			return nil, err
		}
		for _, values := range page.Rows {
			record := map[string]any{}
			for i, value := range values.AsSlice() {
				record[page.Columns[i].Name] = value
			}
			records = append(records, record)
		}
		if request = nil; page.NextPageToken != "" {
			request = &pb.QueryRequest{PageToken: page.NextPageToken}
		}
	}
	return decode(records...)
}

func decode(records ...map[string]any) (rows []row, err error) {
	text, err := json.Marshal(records)
	if err == nil {
		err = json.Unmarshal(text, &rows)
	}
	return rows, err
}

// read compares a view with the model, and returns its records.
func (c client) read(ctx context.Context, v *view) ([]row, error) {
	known := v.known()
	records, err := c.rows(ctx, v.sql)
	if err == nil {
		err = v.check(known, records)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", v.sql, err)
	}
	return records, nil
}

// tasks lists those that pass a filter such as status=RUNNING, or all.
func (c client) tasks(ctx context.Context, filter string) (all []*pb.Task, err error) {
	for token := ""; ; {
		page := &pb.ListTasksResponse{}
		if err := c.call(ctx, "GET", "/api/v1/tasks?pageSize=1000&pageToken="+url.QueryEscape(token)+"&"+filter, nil, page); err != nil {
			return nil, err
		}
		if all, token = append(all, page.Tasks...), page.NextPageToken; token == "" {
			return all, nil
		}
	}
}

// completed fails for a task that has ended in any other way.
func completed(task *pb.Task) (bool, error) {
	if task.Status == pb.Task_FAILED || task.Status == pb.Task_CANCELED {
		return false, fmt.Errorf("%s task %s is %s: %s", task.Kind, task.Id, task.Status, task.Error)
	}
	return task.Status == pb.Task_COMPLETED, nil
}

// awaitTask polls. Following a task would start its workflow if a kill had lost it, and so hide that.
func (c client) awaitTask(ctx context.Context, task *pb.Task) error {
	path := "/api/v1/tasks/" + task.Id
	return await(ctx, task.Kind.String()+" task "+task.Id, func(ctx context.Context) (bool, error) {
		if err := c.call(ctx, "GET", path, nil, task); err != nil {
			return false, err
		}
		return completed(task)
	})
}
