// Command eclusa is the whole platform: its server and its client.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // so that no zone database need be installed

	"github.com/eclusa-data/eclusa/internal/cli"
	"github.com/eclusa-data/eclusa/worker"
)

// commit is set by the linker.
var commit string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop, and a second one ends the process.
	context.AfterFunc(ctx, stop)
	worker.SetBuild(commit)
	program := cli.Program{Commit: commit, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, StartStack: startStack, Diagnose: diagnose}
	os.Exit(program.Run(ctx, os.Args[1:]))
}
