package gateway

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/eclusa-data/eclusa/gateway/console"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/proto"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// restJSON refuses unknown fields, so that a misspelled setting is never ignored.
var restJSON = &runtime.JSONPb{MarshalOptions: protojson.MarshalOptions{EmitUnpopulated: true}}

// unroutedMethod counts the REST calls that are refused before their method is known.
const unroutedMethod = "REST"

func (a *api) restHandler(conn *grpc.ClientConn) (http.Handler, error) {
	generated := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, restJSON),
		runtime.WithErrorHandler(writeCallError),
		runtime.WithRoutingErrorHandler(writeUnserved),
		runtime.WithDisablePathLengthFallback(),
		runtime.WithIncomingHeaderMatcher(func(name string) (string, bool) {
			name = strings.ToLower(name)
			return name, name == carolKeyHeader || name == tenantHeader
		}),
	)
	for _, register := range []func(context.Context, *runtime.ServeMux, *grpc.ClientConn) error{
		pb.RegisterSwitchServiceHandler,
		pb.RegisterConsolidationServiceHandler,
		pb.RegisterInstallationServiceHandler,
		pb.RegisterTenantServiceHandler, pb.RegisterKeyServiceHandler, pb.RegisterAuditServiceHandler,
		pb.RegisterAppServiceHandler, pb.RegisterSourceServiceHandler,
		pb.RegisterProfileServiceHandler,
		pb.RegisterUploadServiceHandler,
		pb.RegisterSubscriptionServiceHandler,
		pb.RegisterUsageServiceHandler,
		pb.RegisterStagingServiceHandler, pb.RegisterModelServiceHandler, pb.RegisterPipelineServiceHandler,
		pb.RegisterDashboardServiceHandler,
		pb.RegisterLowLatencyServiceHandler,
		pb.RegisterScheduleServiceHandler, pb.RegisterReviewServiceHandler, pb.RegisterShadowServiceHandler,
		pb.RegisterLoadServiceHandler, pb.RegisterTaskServiceHandler, pb.RegisterQueryServiceHandler,
	} {
		if err := register(a.open, generated, conn); err != nil {
			return nil, err
		}
	}

	// A key is checked before a body is read; the role is checked by the gRPC call.
	keyed := func(next http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			began := time.Now()
			if _, err := a.authorize(r.Context(), r.Header.Get, catalog.Viewer); err != nil {
				refusal := a.statusOf(r.Context(), r.URL.Path, err)
				a.Metrics.Request(unroutedMethod, refusal.Code(), began)
				if speaksCarol(r) {
					writeCarolError(w, refusal, err)
				} else {
					writeError(r.Context(), generated, restJSON, w, r, refusal.Err())
				}
				return
			}
			next.ServeHTTP(w, r)
		}
	}
	mux := http.NewServeMux()
	a.Health.Mount(mux)
	mux.HandleFunc("PUT /api/v1/pipelines/{pipeline}/tables/{table}/files/{file}", a.fileRoute(generated, pb.UploadService_UploadFiles_FullMethodName, a.uploadOverHTTP))
	mux.HandleFunc("PUT /api/v1/connectors/{connector}/stagings/{table}/files/{file}", a.fileRoute(generated, pb.IntakeService_IngestFile_FullMethodName, a.ingestOverHTTP))
	console.Console{Access: a.access, Log: a.Log}.Mount(mux)
	mux.Handle("GET /api/openapi.json", keyed(http.HandlerFunc(a.serveOpenAPI)))
	own := keyed(http.MaxBytesHandler(generated, maxMessageBytes))
	a.mountCarol(mux, own)
	mux.Handle("/", own)
	return console.WithSession(mux), nil
}

var openAPI = sync.OnceValues(proto.OpenAPI)

func (a *api) serveOpenAPI(w http.ResponseWriter, r *http.Request) {
	document, err := openAPI()
	if err != nil {
		http.Error(w, a.statusOf(r.Context(), r.Pattern, err).Message(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(document)
}

var (
	// takesCredentials matches the routes whose bodies may hold one.
	takesCredentials = regexp.MustCompile(`^/api/v1/(apps|sources|models/[^/]+/subscriptions)\b`)
	// quotedValue is the end of a decoding error that repeats a value. Its line and column come before.
	quotedValue = regexp.MustCompile(`(?s)^(proto:.*?(?:unexpected token|invalid value for \w+ field \w+)).*`)
)

// writeCallError is writeError for the generated routes, which pass on a decoder's words as they are.
func writeCallError(ctx context.Context, mux *runtime.ServeMux, marshaler runtime.Marshaler, w http.ResponseWriter, r *http.Request, err error) {
	if refusal := status.Convert(err); refusal.Code() == codes.InvalidArgument {
		// A limited body keeps its error, and gives it again without reading.
		_, readErr := r.Body.Read(nil)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](readErr); tooLarge {
			err = faultStatus(errRequestTooLarge).Err()
		} else if match := quotedValue.FindStringSubmatch(refusal.Message()); match != nil && takesCredentials.MatchString(r.URL.Path) {
			err = status.Error(codes.InvalidArgument, match[1])
		}
	}
	writeError(ctx, mux, marshaler, w, r, err)
}

func writeError(ctx context.Context, mux *runtime.ServeMux, marshaler runtime.Marshaler, w http.ResponseWriter, r *http.Request, err error) {
	if status.Code(err) == codes.ResourceExhausted {
		err = &runtime.HTTPStatusError{HTTPStatus: exhaustedStatus(w.Header(), status.Convert(err), http.StatusBadRequest), Err: err}
	}
	runtime.DefaultHTTPErrorHandler(ctx, mux, marshaler, w, r, err)
}
