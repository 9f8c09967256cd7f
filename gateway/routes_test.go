package gateway

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/eclusa-data/eclusa/internal/access"
	"github.com/eclusa-data/eclusa/proto"
)

var updateRoutes = flag.Bool("update-routes", false, "rewrite testdata/routes.txt")

// mountedByHand says who may call each pattern that is added straight to the mux: a role,
// anyone, or a caller with a credential that is not in a header.
var mountedByHand = map[string]string{
	"GET /healthz":          "anyone",
	"GET /readyz":           "anyone",
	"GET /{$}":              "anyone",
	"GET /assets/":          "anyone",
	"POST /{$}":             "credential",
	"GET /signin":           "credential",
	"POST /signout":         "credential",
	"/":                     "viewer",
	"GET /api/openapi.json": "viewer",
	"PUT /api/v1/pipelines/{pipeline}/tables/{table}/files/{file}":     "member",
	"PUT /api/v1/connectors/{connector}/stagings/{table}/files/{file}": "member",
}

// The end-to-end tests call every route of testdata/routes.txt, so a new one is walked as soon as this passes.
func TestTheListOfRoutesIsComplete(t *testing.T) {
	var lines []string
	add := func(kind, who, route string) {
		assert.NotEmpty(t, who, "say who may call %s", route)
		lines = append(lines, fmt.Sprintf("%-5s %-18s %s\n", kind, who, route))
	}
	roleOf := func(method string) string {
		switch method {
		case grpc_health_v1.Health_Check_FullMethodName:
			return "anyone"
		case tokenMethod:
			return "credential"
		}
		return access.RoleName(roleFor(method))
	}

	a := &api{}
	for service, info := range a.grpcServer().GetServiceInfo() {
		for _, method := range info.Methods {
			name := "/" + service + "/" + method.Name
			add("grpc", roleOf(name), "POST "+name)
		}
	}

	var document struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	text, err := proto.OpenAPI()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &document))
	for path, operations := range document.Paths {
		for verb, operation := range operations {
			// A second route of one method has a number after its name.
			method := strings.Replace(strings.TrimRight(operation.OperationID, "0123456789"), "_", "/", 1)
			role, route := roleOf("/eclusa.v1."+method), strings.ToUpper(verb)+" "+path
			if byHand, found := mountedByHand[route]; found {
				assert.Equal(t, byHand, role, route)
			} else {
				add("rest", role, route)
			}
		}
	}

	for _, route := range a.carolRoutes() {
		verb, path, _ := strings.Cut(route.pattern, " ")
		if !strings.HasPrefix(path, "/") {
			path = "/api/v*/" + path
		}
		add("carol", roleOf(route.as), verb+" "+path)
	}

	for _, pattern := range patternsInSource(t, ".", "console", "../internal/health") {
		route := strings.TrimSuffix(pattern, "{$}")
		if pattern == "/" {
			route = "GET /any/other/path"
		}
		if verb, path, _ := strings.Cut(route, " "); strings.HasPrefix(path, "/api/v1/") {
			assert.Contains(t, document.Paths[path], strings.ToLower(verb), "describe %s in proto/file_routes.json", route)
		}
		add("http", mountedByHand[pattern], route)
	}

	slices.Sort(lines)
	const list = "testdata/routes.txt"
	if *updateRoutes {
		require.NoError(t, os.WriteFile(list, []byte(strings.Join(lines, "")), 0o600))
	}
	listed, err := os.ReadFile(list)
	require.NoError(t, err)
	assert.Equal(t, string(listed), strings.Join(lines, ""), "run this test with -update-routes, and read what changes")
}

var mounting = regexp.MustCompile(`\.Handle(?:Func|Path)?\((?:"([^"]+)",)?`)

// patternsInSource reads the code, since a ServeMux does not list its patterns.
func patternsInSource(t *testing.T, dirs ...string) (patterns []string) {
	for _, dir := range dirs {
		files, err := filepath.Glob(filepath.Join(dir, "*.go"))
		require.NoError(t, err)
		for _, file := range files {
			if strings.HasSuffix(file, "_test.go") {
				continue
			}
			source, err := os.ReadFile(file)
			require.NoError(t, err)
			for _, match := range mounting.FindAllStringSubmatch(string(source), -1) {
				if match[1] != "" {
					patterns = append(patterns, match[1])
				} else {
					assert.Equal(t, "carol.go", file, "only Carol's patterns may be computed")
				}
			}
		}
	}
	return patterns
}
