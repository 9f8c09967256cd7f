// Package worker connects Eclusa to Temporal: it registers the workflows and
// activities, and starts and cancels workflows.
package worker

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/eclusa-data/eclusa/activities"
	"github.com/eclusa-data/eclusa/internal/temporalclient"
	"github.com/eclusa-data/eclusa/workflows"
)

// Namespace is the embedded server's.
const Namespace = temporalclient.DefaultNamespace

const (
	maxActivities = 32
	// unwindTimeout is how long interrupted activities have to return.
	unwindTimeout = 10 * time.Second
	// remoteHeartbeat is the time between heartbeats to a cluster. The SDK gives each as long again to be
	// answered, and cancels the activity if it is not; the two must fit in the workflows' heartbeat timeout.
	remoteHeartbeat = 4 * time.Second
	// embeddedHeartbeat is how soon a cancellation is heard. With less, a busy machine answers too late, and long stages use up their attempts.
	embeddedHeartbeat = 3 * time.Second
)

// SetBuild names this program in workflows' histories. Without a name, the SDK takes most of a second to hash the whole binary.
func SetBuild(commit string) { worker.SetBinaryChecksum("eclusa-" + commit) }

// Queues are the task queues that a worker polls.
func Queues() []string { return []string{workflows.TaskQueue, tickQueue, weekendQueue} }

// EmbeddedOptions suit a Temporal server in the same process.
func EmbeddedOptions() worker.Options {
	return worker.Options{MaxHeartbeatThrottleInterval: embeddedHeartbeat}
}

// RemoteOptions suit a cluster.
func RemoteOptions() worker.Options {
	// An eager activity would pass the queue, where tenants take turns.
	return worker.Options{MaxHeartbeatThrottleInterval: remoteHeartbeat, DisableEagerActivities: true}
}

// Start takes work until stop is called. Work that stop interrupts resumes on the next worker.
func Start(c client.Client, runs *activities.Runs, options worker.Options) (stop func(), err error) {
	options.MaxConcurrentActivityExecutionSize, options.WorkerStopTimeout = maxActivities, runs.Grace+unwindTimeout
	w := worker.New(c, workflows.TaskQueue, options)
	w.RegisterWorkflow(workflows.RunPipeline)
	w.RegisterWorkflow(workflows.ShadowPipeline)
	w.RegisterWorkflow(workflows.Consolidate)
	w.RegisterWorkflow(workflows.ConsolidateTenants)
	w.RegisterWorkflow(workflows.RunConnection)
	w.RegisterWorkflow(workflows.LoadTenant)
	w.RegisterWorkflow(workflows.Deliver)
	w.RegisterActivity(runs)
	if err := w.Start(); err != nil {
		return nil, fmt.Errorf("start worker: %w", err)
	}
	return w.Stop, nil
}
