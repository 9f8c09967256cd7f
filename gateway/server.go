// Package gateway serves the API: gRPC, REST and Carol's routes on one port.
// It authenticates and converts, and leaves every rule to the services.
package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"math"
	"net"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	grpchealth "google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/test/bufconn"

	"github.com/eclusa-data/eclusa/internal/access"
	"github.com/eclusa-data/eclusa/internal/app"
	"github.com/eclusa-data/eclusa/internal/bucket"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/consolidation"
	"github.com/eclusa-data/eclusa/internal/egress"
	"github.com/eclusa-data/eclusa/internal/health"
	"github.com/eclusa-data/eclusa/internal/intake"
	"github.com/eclusa-data/eclusa/internal/lowlatency"
	"github.com/eclusa-data/eclusa/internal/metrics"
	"github.com/eclusa-data/eclusa/internal/model"
	"github.com/eclusa-data/eclusa/internal/pipeline"
	"github.com/eclusa-data/eclusa/internal/query"
	"github.com/eclusa-data/eclusa/internal/schedule"
	"github.com/eclusa-data/eclusa/internal/secret"
	"github.com/eclusa-data/eclusa/internal/staging"
	"github.com/eclusa-data/eclusa/internal/task"
	"github.com/eclusa-data/eclusa/internal/usage"
	"github.com/eclusa-data/eclusa/internal/warehouse"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
)

// maxMessageBytes bounds a request of any kind. Intake has a lower limit of its own.
const maxMessageBytes = 32 << 20

// Config is what the API is served from.
type Config struct {
	Catalog   *catalog.Catalog
	Warehouse warehouse.Warehouse
	Tasks     task.Service
	Schedules schedule.Service
	Rounds    consolidation.Orchestrator
	// Egress says which addresses callers may name, and Secrets encrypts their credentials.
	Egress  egress.Policy
	Secrets secret.Box
	// Buckets opens the buckets that connections name.
	Buckets *bucket.Opener
	// LowLatency reads and indexes the models' copies.
	LowLatency lowlatency.Service
	// SpoolDir holds files while they arrive.
	SpoolDir string
	// DataDir, if there is one, is kept out of connections' reach.
	DataDir string
	// RequestRate is how many requests a tenant may send in a second, or 0 for any number.
	RequestRate int
	// Prices are the operator's, for reports of usage.
	Prices usage.Prices
	// HistoryURL links a task to Temporal Web.
	HistoryURL func(catalog.Task) string
	// TLS, if set, is required of the callers on Serve's listener.
	TLS     *tls.Config
	Health  *health.Monitor
	Metrics *metrics.Metrics
	Log     *zap.Logger
}

// api implements every gRPC service.
type api struct {
	Config
	access    access.Service
	stagings  staging.Service
	intake    intake.Service
	models    model.Service
	pipelines pipeline.Service
	queries   query.Service
	apps      *app.Service
	rates     *tenantRates
	// open ends when the server begins to stop.
	open context.Context
}

// Server is the API on a port.
type Server struct {
	api       *api
	http      *http.Server
	grpc      *grpc.Server
	loopback  *grpc.ClientConn
	beginStop func()
}

// Serve answers on a listener until Close.
func Serve(listener net.Listener, config Config) (*Server, error) {
	open, beginStop := context.WithCancel(context.Background())
	a := &api{
		Config:    config,
		access:    access.Service{Catalog: config.Catalog},
		stagings:  staging.Service{Catalog: config.Catalog, Store: config.Warehouse},
		intake:    intake.Service{Catalog: config.Catalog, Store: config.Warehouse, SpoolDir: config.SpoolDir},
		models:    model.Service{Catalog: config.Catalog, Warehouse: config.Warehouse},
		pipelines: pipeline.Service{Catalog: config.Catalog, Warehouse: config.Warehouse},
		queries:   query.Service{Catalog: config.Catalog, Warehouse: config.Warehouse},
		rates:     &tenantRates{perSecond: config.RequestRate},
		open:      open,
	}
	a.apps = a.appService()
	s := &Server{api: a, grpc: a.grpcServer(), beginStop: beginStop}

	// REST calls become gRPC calls in memory, so both pass the same checks.
	pipe := bufconn.Listen(256 << 10)
	var err error
	s.loopback, err = grpc.NewClient("passthrough:///eclusa",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return pipe.DialContext(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err != nil {
		return nil, err
	}
	rest, err := a.restHandler(s.loopback)
	if err != nil {
		return nil, errors.Join(err, s.loopback.Close())
	}

	s.http = &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.ProtoMajor == 2 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc") {
				s.grpc.ServeHTTP(w, paced(r))
			} else {
				rest.ServeHTTP(w, r)
			}
		}),
		TLSConfig:         config.TLS.Clone(),
		Protocols:         new(http.Protocols),
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       5 * time.Minute,
		ErrorLog:          zap.NewStdLog(config.Log),
	}
	s.http.Protocols.SetHTTP1(true)
	s.http.Protocols.SetHTTP2(true)
	s.http.Protocols.SetUnencryptedHTTP2(true)
	go a.logEnd(func() error { return s.grpc.Serve(pipe) })
	if config.TLS == nil {
		s.ServePlain(listener)
	} else {
		// Whichever listener is served first decides whether HTTP/2 is set up, and a plain one does so only if this is listed.
		s.http.TLSConfig.NextProtos = []string{"h2", "http/1.1"}
		go a.logEnd(func() error { return s.http.ServeTLS(listener, "", "") })
	}
	return s, nil
}

// ServePlain also answers on a listener without TLS.
func (s *Server) ServePlain(listener net.Listener) {
	go s.api.logEnd(func() error { return s.http.Serve(listener) })
}

func (a *api) logEnd(serve func() error) {
	if err := serve(); a.open.Err() == nil {
		a.Log.Error("the API stopped answering", zap.Error(err))
	}
}

func (a *api) grpcServer() *grpc.Server {
	server := grpc.NewServer(grpc.StatsHandler(pacer{}),
		grpc.UnaryInterceptor(a.interceptUnary), grpc.StreamInterceptor(a.interceptStream), grpc.MaxRecvMsgSize(maxMessageBytes))
	pb.RegisterTenantServiceServer(server, a)
	pb.RegisterKeyServiceServer(server, a)
	pb.RegisterSwitchServiceServer(server, a)
	pb.RegisterInstallationServiceServer(server, a)
	pb.RegisterSubscriptionServiceServer(server, a)
	pb.RegisterAuditServiceServer(server, a)
	pb.RegisterStagingServiceServer(server, a)
	pb.RegisterConsolidationServiceServer(server, a)
	pb.RegisterIntakeServiceServer(server, a)
	pb.RegisterModelServiceServer(server, a)
	pb.RegisterLowLatencyServiceServer(server, a)
	pb.RegisterProfileServiceServer(server, a)
	pb.RegisterPipelineServiceServer(server, a)
	pb.RegisterReviewServiceServer(server, a)
	pb.RegisterShadowServiceServer(server, a)
	pb.RegisterDashboardServiceServer(server, a)
	pb.RegisterUploadServiceServer(server, a)
	pb.RegisterUsageServiceServer(server, a)
	pb.RegisterScheduleServiceServer(server, a)
	pb.RegisterAppServiceServer(server, a)
	pb.RegisterSourceServiceServer(server, a)
	pb.RegisterLoadServiceServer(server, a)
	pb.RegisterTaskServiceServer(server, a)
	pb.RegisterQueryServiceServer(server, a)
	grpc_health_v1.RegisterHealthServer(server, healthService{Server: grpchealth.NewServer(), monitor: a.Health})
	reflection.Register(server)
	return server
}

// Close gives the requests in progress until ctx ends, then cancels them.
func (s *Server) Close(ctx context.Context) error {
	s.beginStop()
	err := s.http.Shutdown(ctx)
	if err != nil {
		err = s.http.Close()
	}
	s.grpc.Stop()
	return errors.Join(err, s.loopback.Close())
}
