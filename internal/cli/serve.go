package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/googleapis/gax-go/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/eclusa-data/eclusa/internal/certs"
	"github.com/eclusa-data/eclusa/internal/datadir"
	"github.com/eclusa-data/eclusa/internal/doctor"
	"github.com/eclusa-data/eclusa/internal/quartz"
)

// serverCommand is a command that runs until interrupted.
func (a *app) serverCommand(role Role, short string, run func(context.Context, StackConfig) error) *cobra.Command {
	cmd := &cobra.Command{Use: string(role), Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		config, err := a.serverConfig(role)
		if err != nil {
			return err
		}
		return run(cmd.Context(), config)
	}}
	flags := cmd.Flags()
	flags.AddFlagSet(a.backends.flags)
	flags.StringVar(&a.metricsListen, "metrics-listen", "", "`address` of /metrics, /healthz and /readyz, without TLS or a key (default none)")
	flags.DurationVar(&a.drainDelay, "drain-delay", 0, "how long to go on working after a signal, while /readyz fails")
	flags.DurationVar(&a.drainTimeout, "drain-timeout", defaultDrainTimeout, "how long the work in progress may then take")
	if role != Worker {
		flags.StringVar(&a.listen, "listen", defaultListen, "`address` of the REST and gRPC API")
		flags.IntVar(&a.requestRate, "request-rate", defaultRequestRate, "`number` of requests that a tenant may send in a second, or 0 for no limit")
		a.declareCertificate(flags)
	}
	if role != Gateway {
		flags.StringVar(&a.consolidationCron, "consolidation-cron", "0 0 2 ? * SAT", "when to consolidate every tenant, as a Quartz `expression`")
		flags.StringVar(&a.consolidationZone, "consolidation-zone", "UTC", "the time `zone` of that")
	}
	return cmd
}

func (s *settings) declareCertificate(flags *pflag.FlagSet) {
	flags.StringVar(&s.certificate.Cert, "tls-cert", "", "PEM `file` of the API's certificate chain, read again when it changes")
	flags.StringVar(&s.certificate.Key, "tls-key", "", "PEM `file` of its private key")
}

func (a *app) serverConfig(role Role) (StackConfig, error) {
	config, err := a.stackConfig(a.Stderr, "info")
	if err != nil {
		return config, err
	}
	config.Role, config.Listen, config.MetricsListen, config.DrainDelay = role, a.listen, a.metricsListen, a.drainDelay
	if config.RequestRate = a.requestRate; a.requestRate < 0 {
		return config, errors.New("request-rate: give a number of requests a second, or 0 for no limit")
	}
	if a.drainDelay < 0 || a.drainTimeout < 0 {
		return config, errors.New("drain-delay and drain-timeout: give a time of zero or more, such as 10s")
	}
	if config.Consolidation, err = quartz.New([]string{a.consolidationCron}, a.consolidationZone); err != nil {
		return config, fmt.Errorf("consolidation-cron and consolidation-zone: %w", err)
	}
	return config, config.Suit(role)
}

func (a *app) serveCommand() *cobra.Command {
	cmd := a.serverCommand(Serve, "Run the platform until interrupted", a.serve)
	cmd.Flags().StringVar(&a.webListen, "web-listen", defaultWebListen, "`address` of Temporal Web, which asks for no key (by default, a free port if this one is taken)")
	cmd.Flags().BoolVar(&a.localTLS, "tls-local", false, "serve HTTPS with a certificate for localhost, made and kept in the data directory")
	return cmd
}

func (a *app) gatewayCommand() *cobra.Command {
	cmd := a.serverCommand(Gateway, "Serve the API alone, on shared Temporal, PostgreSQL and BigQuery", func(ctx context.Context, config StackConfig) error {
		config.SpoolDir = a.spoolDir
		if err := doctor.TryWriting(config.SpoolDir); err != nil {
			return fmt.Errorf("spool-dir: %w: name a folder that this user may write", err)
		}
		return a.runPart(ctx, config)
	})
	cmd.Flags().StringVar(&a.spoolDir, "spool-dir", "", "`folder` that holds uploads while they arrive (default: the system's temporary folder)")
	return cmd
}

func (a *app) workerCommand() *cobra.Command {
	cmd := a.serverCommand(Worker, "Run tasks and schedules alone, on shared Temporal, PostgreSQL and BigQuery", func(ctx context.Context, config StackConfig) error {
		config.Listen = a.workerListen
		return a.runPart(ctx, config)
	})
	cmd.Flags().StringVar(&a.workerListen, "listen", defaultWorkerListen, "`address` of /healthz, /readyz and /metrics")
	return cmd
}

// runPart runs a gateway or a worker, which claims no data directory.
func (a *app) runPart(ctx context.Context, config StackConfig) error {
	stack, err := a.StartStack(ctx, config)
	if err != nil {
		return err
	}
	a.printf("Eclusa %s is ready at %s\n", config.Role, mainURL(config, stack))
	awaitStop(ctx, config, stack)
	return stack.Close()
}

func (a *app) serve(ctx context.Context, config StackConfig) error {
	config.WebListen, config.WebMayMove = a.webListen, a.webListen == defaultWebListen
	if a.localTLS && config.Certificate.IsSet() {
		return errors.New("tls-local and tls-cert: set only one")
	}
	host, err := a.claim(ctx)
	if err != nil {
		return err
	}
	var authority string
	if a.localTLS {
		if config.Certificate, authority, err = certs.Local(host.Dir.TLS(), time.Now()); err != nil {
			return errors.Join(fmt.Errorf("tls-local: %w", err), host.Release())
		}
	}
	stack, stop, err := a.startHosting(ctx, host, config)
	if err != nil {
		return err
	}
	link, err := a.operatorLink(ctx, host.Dir, stack)
	if err != nil && ctx.Err() == nil {
		return errors.Join(err, stop())
	}
	a.printf("Eclusa is serving %s\n  API           %s\n", host.Dir, mainURL(config, stack))
	if authority != "" {
		a.printf("  Authority     %s (for REQUESTS_CA_BUNDLE or --server-ca)\n", authority)
	}
	if web := stack.Addresses().WebURL; web != "" {
		a.printf("  Temporal Web  %s\n", web)
	}
	a.printf("  Console       %s%s (signs you in once; `eclusa console` prints another)\n", mainURL(config, stack), link)
	awaitStop(ctx, config, stack)
	return stop()
}

func mainURL(config StackConfig, stack Stack) string {
	if config.Certificate.IsSet() && config.Role != Worker {
		return "https://" + reachable(stack.Addresses().Main)
	}
	return "http://" + reachable(stack.Addresses().Main)
}

func awaitStop(ctx context.Context, config StackConfig, stack Stack) {
	if address := stack.Addresses().Metrics; address != "" {
		config.Log.Info("metrics are at http://" + reachable(address) + "/metrics")
	}
	<-ctx.Done()
	config.Log.Info("stopping")
}

// claim waits for a command that is using the data directory, but not for another server.
func (a *app) claim(ctx context.Context) (*datadir.Host, error) {
	dir, err := datadir.Open(a.dataDir)
	if err != nil {
		return nil, err
	}
	for told := false; ; {
		host, other, err := dir.Claim()
		switch {
		case err != nil || host != nil:
			return host, err
		case other.Address != "" && !other.Temporary:
			return nil, fmt.Errorf("%s is already served at http://%s: stop that server, or choose another --data-dir", dir, other.Address)
		case other.Temporary && !told:
			a.notef("Waiting for another eclusa command to finish with %s", dir)
			told = true
		}
		if err := gax.Sleep(ctx, hostPoll); err != nil {
			return nil, err
		}
	}
}
