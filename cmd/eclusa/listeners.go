package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/eclusa-data/eclusa/gateway"
	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/certs"
	"github.com/eclusa-data/eclusa/internal/cli"
	"github.com/eclusa-data/eclusa/internal/temporalserver"
	"github.com/eclusa-data/eclusa/worker"
)

const freeLoopbackPort = "127.0.0.1:0"

// listen opens the process's ports, and answers probes on those that are for them.
func (s *stack) listen() (serveAPI func() error, err error) {
	if s.config.MetricsListen != "" {
		probes, err := s.bind("metrics-listen", s.config.MetricsListen, &s.addresses.Metrics)
		if err != nil {
			return nil, err
		}
		s.serveProbes(probes)
	}
	listener, err := s.bind("listen", s.config.Listen, &s.addresses.Main)
	if err != nil {
		return nil, err
	}
	if s.config.Role == cli.Worker {
		s.serveProbes(listener)
		return nil, nil
	}
	var secure *tls.Config
	if s.config.Certificate.IsSet() {
		pair, err := certs.Load(s.config.Certificate, s.config.Log)
		if err != nil {
			return nil, fmt.Errorf("tls-cert and tls-key: %w", err)
		}
		secure = pair.Server()
	}
	return func() error { return s.serveAPI(listener, secure) }, nil
}

func (s *stack) bind(setting, address string, bound *string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with --%s", err, setting)
	}
	*bound = listener.Addr().String()
	s.addStop(func() { _ = listener.Close() }) // its server has usually closed it
	return listener, nil
}

func (s *stack) serveProbes(listener net.Listener) {
	mux := http.NewServeMux()
	s.health.Mount(mux)
	mux.Handle("GET /metrics", s.metrics.Handler())
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute, ErrorLog: zap.NewStdLog(s.config.Log)}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.config.Log.Error("probes and metrics stopped answering", zap.Error(err))
		}
	}()
	s.add(server.Close)
}

func (s *stack) serveAPI(listener net.Listener, secure *tls.Config) error {
	if err := s.findWeb(); err != nil {
		return err
	}
	var local net.Listener
	s.addresses.Local = s.addresses.Main
	if secure != nil && s.config.Role == cli.Serve {
		// The data directory's commands know neither the certificate's name nor its authority.
		var err error
		if local, err = s.bind("listen", freeLoopbackPort, &s.addresses.Local); err != nil {
			return err
		}
	}
	api, err := gateway.Serve(listener, gateway.Config{
		Catalog: s.catalog, Warehouse: s.warehouse, Tasks: s.tasks, Schedules: s.schedules,
		Rounds: worker.Orchestrator{Client: s.jobs.Client},
		Egress: s.config.Egress, Secrets: s.secrets(), Buckets: s.buckets, SpoolDir: s.config.SpoolDir, DataDir: string(s.config.Dir),
		LowLatency: s.lowLatency, RequestRate: s.config.RequestRate,
		HistoryURL: func(t catalog.Task) string {
			return worker.HistoryURL(s.addresses.WebURL, s.config.Temporal.Namespace, t)
		},
		Prices: s.config.Prices, TLS: secure, Health: s.health, Metrics: s.metrics, Log: s.config.Log,
	})
	if err != nil {
		return err
	}
	if local != nil {
		api.ServePlain(local)
	}
	s.add(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), s.config.DrainTimeout)
		defer cancel()
		return api.Close(ctx)
	})
	return nil
}

// findWeb settles where links to histories lead, and starts Temporal Web for an embedded server.
func (s *stack) findWeb() error {
	switch {
	case s.config.Temporal.Address != "":
		s.addresses.WebURL = s.config.TemporalWebURL
		return nil
	case s.config.Temporary:
		s.addresses.WebURL = "http://" + s.config.WebListen
		return nil
	}
	config := temporalserver.WebConfig{Listen: s.config.WebListen, Temporal: s.jobs.temporal.Address, Namespace: worker.Namespace, Log: s.config.Log}
	web, err := temporalserver.StartWeb(config)
	if errors.Is(err, syscall.EADDRINUSE) && s.config.WebMayMove {
		config.Listen = freeLoopbackPort
		web, err = temporalserver.StartWeb(config)
	}
	if err != nil {
		return err
	}
	s.addresses.WebURL = web.URL()
	s.add(web.Close)
	return nil
}
