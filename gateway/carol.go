package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/eclusa-data/eclusa/internal/carol"
	"github.com/eclusa-data/eclusa/internal/fault"
)

const carolConnectorHeader = "X-Auth-ConnectorId"

// A carolRoute is one of Carol's calls.
type carolRoute struct {
	// pattern is a method and a path, which is under /api/v1 to /api/v6 unless it starts with a slash.
	pattern string
	// as is the gRPC method whose role the call needs, and under which it is counted.
	as    string
	serve func(*http.Request) (any, error)
}

// tokenMethod stands for the calls that have the key in their content, and not in a header.
const tokenMethod = "CarolToken"

// Carol's clients mix these for the same routes.
var carolVersions = []string{"v1", "v2", "v3", "v4", "v5", "v6"}

// sharedPatterns are Eclusa's own routes too, under v1.
var sharedPatterns = []string{"GET connectors", "GET fields", "GET tasks/{id}", "GET tasks/{id}/logs", "POST tasks/{id}/cancel"}

// speaksCarol tells Carol's clients by what Eclusa's own were never told to send: a connector's id, or a token with no scheme.
func speaksCarol(r *http.Request) bool {
	token := strings.TrimSpace(r.Header.Get(authorizationHeader))
	return r.Header.Get(carolConnectorHeader) != "" || token != "" && !strings.Contains(token, " ")
}

func (a *api) carolRoutes() []carolRoute {
	return slices.Concat(a.carolAccessRoutes(), a.carolStagingRoutes(), a.carolModelRoutes(), a.carolTaskRoutes(), a.carolQueryRoutes(), a.carolSubscriptionRoutes())
}

// mountCarol adds Carol's routes. own serves the calls that are meant for Eclusa's routes of the same path.
func (a *api) mountCarol(mux *http.ServeMux, own http.Handler) {
	for _, route := range a.carolRoutes() {
		handler := a.carolHandler(route)
		method, path, _ := strings.Cut(route.pattern, " ")
		if strings.HasPrefix(path, "/") {
			mux.Handle(route.pattern, handler)
			continue
		}
		for _, version := range carolVersions {
			shared := version == "v1" && slices.Contains(sharedPatterns, route.pattern)
			mux.HandleFunc(method+" /api/"+version+"/"+path, func(w http.ResponseWriter, r *http.Request) {
				if shared && !speaksCarol(r) {
					own.ServeHTTP(w, r)
				} else {
					handler(w, r)
				}
			})
		}
	}
}

func (a *api) carol() carol.Service {
	return carol.Service{Catalog: a.Catalog, Warehouse: a.Warehouse, Tasks: a.Tasks}
}

func (a *api) carolHandler(route carolRoute) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		r.Body = http.MaxBytesReader(w, r.Body, maxMessageBytes)
		body, err := a.serveCarol(route, r)
		// The pattern, since a path may hold a token.
		answer := a.statusOf(r.Context(), r.Pattern, err)
		a.Metrics.Request(route.as, answer.Code(), began)
		if err != nil {
			writeCarolError(w, answer, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(body)
	}
}

func (a *api) serveCarol(route carolRoute, r *http.Request) (_ []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if route.as != tokenMethod {
		actor, err := a.admit(r.Context(), r.Header.Get, route.as)
		if err != nil {
			return nil, err
		}
		r = r.WithContext(context.WithValue(r.Context(), actorKey{}, actor))
	}
	response, err := route.serve(r)
	if err != nil {
		return nil, err
	}
	if message, ok := response.(proto.Message); ok {
		return restJSON.Marshal(message)
	}
	return json.Marshal(response)
}

var errRequestTooLarge = fault.Exhausted("a request takes at most %d MB", maxMessageBytes>>20)

func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errRequestTooLarge
	} else if err != nil {
		return nil, fault.Invalid("the body was cut short: %v", err)
	}
	return body, nil
}

// readDocument ignores unknown keys, of which Carol's documents have many.
func readDocument[T any](r *http.Request) (document T, err error) {
	body, err := readBody(r)
	if err != nil {
		return document, err
	}
	return document, carol.Decode(body, &document)
}

// isTrue reads a flag in the query, which Python writes as True.
func isTrue(r *http.Request, name string) bool {
	return strings.EqualFold(r.URL.Query().Get(name), "true")
}

type carolSuccess struct {
	Success bool `json:"success"`
}

var succeeded = carolSuccess{Success: true}

type carolList[T any] struct {
	Count     int `json:"count"`
	TotalHits int `json:"totalHits"`
	Hits      []T `json:"hits"`
}

// listOf answers with the part of a list that the query asks for. With no pageSize, or -1, that is the rest of it.
func listOf[From, To any](r *http.Request, all []From, convert func(From) To) (any, error) {
	query := r.URL.Query()
	offset, offsetErr := strconv.Atoi(cmp.Or(query.Get("offset"), "0"))
	size, sizeErr := strconv.Atoi(cmp.Or(query.Get("pageSize"), "-1"))
	if offsetErr != nil || sizeErr != nil || offset < 0 || size < -1 {
		return nil, fault.Invalid("offset and pageSize are whole numbers from 0, and pageSize may be -1 for all")
	}
	if strings.EqualFold(query.Get("sortOrder"), "DESC") {
		slices.Reverse(all)
	}
	page := all[min(offset, len(all)):]
	if size >= 0 {
		page = page[:min(size, len(page))]
	}
	return carolList[To]{Count: len(page), TotalHits: len(all), Hits: append([]To{}, each(page, convert)...)}, nil
}
