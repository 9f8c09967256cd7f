// Package cli is the eclusa command. Apart from the servers, doctor, backup and restore, every command is a gRPC client.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"google.golang.org/grpc/status"

	"github.com/eclusa-data/eclusa/internal/certs"
	"github.com/eclusa-data/eclusa/internal/datadir"
	"github.com/eclusa-data/eclusa/internal/disk"
	"github.com/eclusa-data/eclusa/internal/doctor"
	"github.com/eclusa-data/eclusa/internal/egress"
	"github.com/eclusa-data/eclusa/internal/quartz"
	"github.com/eclusa-data/eclusa/internal/usage"
)

// Role is the part of the platform that a process runs.
type Role string

// The roles, named for their commands.
const (
	Serve   Role = "serve"
	Gateway Role = "gateway"
	Worker  Role = "worker"
)

// StackConfig is what a stack starts with.
type StackConfig struct {
	Backends
	Role Role
	// Dir is empty for a gateway or a worker.
	Dir datadir.Dir
	// SpoolDir holds uploads while they arrive.
	SpoolDir string
	// Listen is the address of the API, or of a worker's probes. MetricsListen may be empty.
	Listen, WebListen, MetricsListen string
	// RequestRate is what each tenant may send in a second. It is 0, for no limit, in a command's own stack.
	RequestRate int
	// Certificate, if set, puts the API behind TLS.
	Certificate certs.Files
	// A stopping process is not ready for DrainDelay, and then has DrainTimeout to finish its work.
	DrainDelay, DrainTimeout time.Duration
	// Consolidation is when a server consolidates every tenant.
	Consolidation quartz.Schedule
	// WebMayMove lets Temporal Web take a free port if its own is taken.
	WebMayMove bool
	// Temporary marks a stack that lives for one command. It has no Temporal
	// Web, and runs no task until a client starts or follows one.
	Temporary               bool
	MemoryLimit, SpillLimit int64
	QueryTimeout            time.Duration
	Prices                  usage.Prices
	Egress                  egress.Policy
	Log                     *zap.Logger
}

// Stack is the platform, running in this process.
type Stack interface {
	Addresses() Addresses
	Close() error
}

// Addresses are where a stack answers. Those that it lacks are empty.
type Addresses struct {
	// Main, Local and Metrics are host:port. Local has the API without TLS, for the data directory's commands.
	Main, Local, Metrics string
	WebURL               string
	Backup               datadir.Door
}

// Program is the command with its surroundings.
type Program struct {
	// Commit is the one that the binary was built from, if the build said so.
	Commit string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	StartStack     func(context.Context, StackConfig) (Stack, error)
	Diagnose       func(context.Context, StackConfig) []doctor.Finding
}

// app is one run of the program.
type app struct {
	Program
	settings
}

// Run runs a command line, without the program's name, and returns the exit code.
func (p Program) Run(ctx context.Context, args []string) int {
	a := &app{Program: p}
	root := &cobra.Command{
		Use:               "eclusa",
		Short:             "Raw records in, versioned SQL pipelines, tables you can trust out",
		Version:           p.build().String(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.settle(cmd.Flags(), p.Getenv) },
	}
	a.declare(root.PersistentFlags())
	root.AddCommand(
		a.lowLatencyCommand(),
		a.importCommand(),
		a.backupCommand(), a.restoreCommand(),
		a.command("console", "Print a link that signs one browser in to the web console", a.printSignInLink),
		a.initCommand(), a.profileCommand(),
		a.switchCommand(), a.versionCommand(),
		a.subscriptionCommand(), a.destinationsCommand(),
		a.gatewayCommand(), a.workerCommand(), a.doctorCommand(), a.consolidateCommand(), a.usageCommand(),
		a.serveCommand(), a.runCommand(), a.applyCommand(), a.ingestCommand(), a.sqlCommand(),
		a.pipelineCommand(), a.scheduleCommand(), a.taskCommand(), a.stagingCommand(), a.modelCommand(), a.fieldCommand(),
		a.keyCommand(), a.tenantCommand(), a.organizationCommand(), a.auditCommand(), a.appCommand(), a.sourceCommand(), a.loadCommand(),
	)
	root.SetArgs(args)
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		_, _ = fmt.Fprintln(p.Stderr, "eclusa:", printableLines(explain(err)))
		return 1
	}
	return 0
}

// explain replaces gRPC's framing of a status with the bare message.
func explain(err error) string {
	type statusError interface {
		error
		GRPCStatus() *status.Status
	}
	if remote, ok := errors.AsType[statusError](err); ok {
		return strings.Replace(err.Error(), remote.Error(), remote.GRPCStatus().Message(), 1)
	}
	if disk.IsFull(err) {
		return err.Error() + ": make room on the disk, and try again"
	}
	return err.Error()
}

// group is a command that only holds others. Unlike cobra's own, it fails on an unknown one.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// command is a client command. Its usage line says how many arguments it takes.
func (a *app) command(use, short string, run func(ctx context.Context, c *client, args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: argumentsOf(use), RunE: func(cmd *cobra.Command, args []string) error {
		return a.withClient(cmd.Context(), func(c *client) error { return run(cmd.Context(), c, args) })
	}}
}

func argumentsOf(use string) cobra.PositionalArgs {
	most := len(strings.Fields(use)) - 1
	least := most - strings.Count(use, "[")
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most && !strings.HasSuffix(use, "...") {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}
