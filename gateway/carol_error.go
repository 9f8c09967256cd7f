package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/eclusa-data/eclusa/internal/intake"
)

// carolError is a gRPC status with the fields that Carol's clients read.
type carolError struct {
	Code         codes.Code `json:"code"`
	Message      string     `json:"message"`
	Details      [0]any     `json:"details"`
	ErrorCode    int        `json:"errorCode"`
	ErrorMessage string     `json:"errorMessage"`
	Field        string     `json:"possibleResponsibleField"`
}

// passwordError is a refused login, which pyCarol then does not try again.
type passwordError struct{ error }

func (e passwordError) Unwrap() error { return e.error }

func writeCarolError(w http.ResponseWriter, s *status.Status, err error) {
	body := carolError{Code: s.Code(), Message: s.Message(), ErrorCode: runtime.HTTPStatusFromCode(s.Code()), ErrorMessage: s.Message()}
	if s.Code() == codes.ResourceExhausted {
		body.ErrorCode = exhaustedStatus(w.Header(), s, http.StatusRequestEntityTooLarge)
	}
	if row, ok := errors.AsType[*intake.RowError](err); ok {
		body.Field = row.Field
	} else if _, ok := errors.AsType[passwordError](err); ok {
		body.Field = "password"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(body.ErrorCode)
	_ = json.NewEncoder(w).Encode(body)
}

// insteads say what takes the place of some of Carol's routes, by their paths.
var insteads = []struct {
	path   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`/storage/|/create_temporary_key$`), "it hands out no Google credentials, so send SQL to POST /sql/v1/query/v1/query"},
	{regexp.MustCompile(`/queries/|/named_queries|/goldenRecords`), "it has no realtime store, so use SQL or a data model's low-latency copy"},
	{regexp.MustCompile(`/tenantApps|/carolApps|/compute/`), "it hosts no app containers or their settings"},
	{regexp.MustCompile(`/tasks/new$`), "a task comes from a run, such as that of POST /api/v2/bigQuery/processQuery"},
	{regexp.MustCompile(`/subscription/.*/clear$`), "it drops no change that is waiting, so pause or delete the subscription"},
	{regexp.MustCompile(`/entityMappings|/etl`), "pipelines take the place of mappings and ETLs"},
	{regexp.MustCompile(`/oauth2/switch|/users`), "it has keys and no users, so use a key of the tenant"},
}

func unserved(r *http.Request) string {
	advice := "see /api/openapi.json, and docs/carol.md for Carol's routes"
	for _, instead := range insteads {
		if instead.path.MatchString(r.URL.Path) {
			advice = instead.advice
			break
		}
	}
	return fmt.Sprintf("Eclusa does not serve %.20s %.300s: %s", r.Method, r.URL.EscapedPath(), advice)
}

// writeUnserved answers a call that no route takes, in a shape that both kinds of client read.
func writeUnserved(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, httpStatus int) {
	code := codes.NotFound
	switch httpStatus {
	case http.StatusMethodNotAllowed:
		code = codes.Unimplemented
	case http.StatusBadRequest:
		code = codes.InvalidArgument
	}
	writeCarolError(w, status.New(code, unserved(r)), nil)
}
