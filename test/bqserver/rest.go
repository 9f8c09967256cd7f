package bqserver

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"

	api "google.golang.org/api/bigquery/v2"
)

// A request is a REST call, and who made it.
type request struct {
	*http.Request
	account account
	body    []byte
	// file is what came with an upload.
	file []byte
}

func (r request) decode(into any) error {
	if err := json.Unmarshal(r.body, into); err != nil {
		return invalid("Invalid JSON payload received: %v", err)
	}
	return nil
}

func (r request) parameter(name string) string { return r.URL.Query().Get(name) }

func (r request) number(name string, absent int64) (int64, error) {
	if r.parameter(name) == "" {
		return absent, nil
	}
	n, err := strconv.ParseInt(r.parameter(name), 10, 64)
	if err != nil || n < 0 {
		return 0, invalid("Invalid value for %s: %q", name, r.parameter(name))
	}
	return n, nil
}

func (r request) table() tableID { return tableID{r.PathValue("dataset"), r.PathValue("table")} }

func (r request) checkETag(etag string) error {
	if wanted := r.Header.Get("If-Match"); wanted != "" && wanted != etag {
		return fail("conditionNotMet", "Precondition check failed.")
	}
	return nil
}

func (s *Server) routes() http.Handler {
	const project = "/bigquery/v2/projects/{project}"
	const dataset = project + "/datasets/{dataset}"
	const table = dataset + "/tables/{table}"
	mux := http.NewServeMux()
	route := func(pattern string, call Call, answer func(request) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			reply, err := s.serve(call, r, answer)
			respond(w, reply, err)
		})
	}
	route("POST "+project+"/datasets", InsertDataset, s.insertDataset)
	route("GET "+project+"/datasets", ListDatasets, s.listDatasets)
	route("GET "+dataset, GetDataset, s.getDataset)
	route("PATCH "+dataset, PatchDataset, s.patchDataset)
	route("DELETE "+dataset, DeleteDataset, s.deleteDataset)
	route("POST "+dataset+"/tables", InsertTable, s.insertTable)
	route("GET "+dataset+"/tables", ListTables, s.listTables)
	route("GET "+table, GetTable, s.getTable)
	route("PATCH "+table, PatchTable, s.patchTable)
	route("DELETE "+table, DeleteTable, s.deleteTable)
	route("GET "+table+"/data", ListTableData, s.listTableData)
	route("POST "+project+"/jobs", InsertJob, s.insertJob)
	route("POST /upload"+project+"/jobs", InsertJob, s.insertJob)
	route("GET "+project+"/jobs", ListJobs, s.listJobs)
	route("GET "+project+"/jobs/{job}", GetJob, s.getJob)
	route("POST "+project+"/jobs/{job}/cancel", CancelJob, s.cancelJob)
	route("POST "+project+"/queries", Query, s.query)
	route("GET "+project+"/queries/{job}", GetQueryResults, s.getQueryResults)
	route("POST /v1/projects/-/serviceAccounts/{account}", GenerateToken, generateToken)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		respond(w, nil, unsupported(r.Method+" "+r.URL.Path))
	})
	return mux
}

func (s *Server) serve(call Call, raw *http.Request, answer func(request) (any, error)) (reply any, err error) {
	r := request{Request: raw}
	if r.body, err = io.ReadAll(raw.Body); err != nil {
		return nil, err
	}
	if strings.HasPrefix(raw.URL.Path, "/upload/") {
		if r.body, r.file, err = splitUpload(r); err != nil {
			return nil, err
		}
	}
	if r.account, err = accountOf(raw.Header.Get("Authorization")); err != nil {
		return nil, err
	}
	if err := checkProject(raw.PathValue("project")); err != nil {
		return nil, err
	}
	subject := raw.URL.Path + " " + string(r.body)
	if err := s.faults.beforeCall(raw.Context(), call, subject); err != nil {
		return nil, err
	}
	if err := s.dropExpired(raw.Context()); err != nil {
		return nil, err
	}
	if reply, err = answer(r); err == nil && s.faults.losesReply(call, subject) {
		panic(http.ErrAbortHandler)
	}
	return reply, err
}

func checkProject(id string) error {
	if id != "" && id != Project {
		return fail("notFound", "Not found: Project %s", id)
	}
	return nil
}

type errorReply struct {
	Error struct {
		Code    int               `json:"code"`
		Message string            `json:"message"`
		Errors  []*api.ErrorProto `json:"errors"`
	} `json:"error"`
}

func respond(w http.ResponseWriter, reply any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		f := failureOf(err)
		var body errorReply
		body.Error.Code, body.Error.Message, body.Error.Errors = f.status(), f.message, []*api.ErrorProto{f.proto()}
		w.WriteHeader(f.status())
		reply = body
	} else if reply == nil {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	_ = json.NewEncoder(w).Encode(reply)
}

// listPage cuts a page out of a list that is sorted by key. A token is the key of the page's first item.
func listPage[T any](r request, items []T, key func(T) string) (page []T, next string, err error) {
	const defaultItems = 50
	size, err := r.number("maxResults", 0)
	size = cmp.Or(size, defaultItems)
	from := r.parameter("pageToken")
	for _, item := range items {
		if key(item) < from {
			continue
		}
		if int64(len(page)) == size {
			return page, key(item), err
		}
		page = append(page, item)
	}
	return page, "", err
}

// patched applies a request's body to a copy of a resource: objects merge, and null removes.
func patched[T any](r request, resource *T) (*T, error) {
	var before, patch any
	encoded, err := json.Marshal(resource)
	if err == nil {
		err = cmp.Or(json.Unmarshal(encoded, &before), r.decode(&patch))
	}
	if err == nil {
		r.body, err = json.Marshal(merge(before, patch))
	}
	if err != nil {
		return nil, err
	}
	after := new(T)
	return after, r.decode(after)
}

func merge(before, patch any) any {
	changes, isObject := patch.(map[string]any)
	if !isObject {
		return patch
	}
	object, _ := before.(map[string]any)
	if object == nil {
		object = map[string]any{}
	}
	for key, value := range changes {
		if object[key] = merge(object[key], value); value == nil {
			delete(object, key)
		}
	}
	return object
}
