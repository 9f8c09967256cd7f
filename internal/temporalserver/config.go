package temporalserver

import (
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/primitives"
)

// clusterName is stored with every namespace, so it cannot change.
const clusterName = "active"

// staticConfig leaves out the HTTP API, metrics and pprof, so that they open no port.
func staticConfig(store *config.SQL, ports servicePorts) *config.Config {
	const storeName = "sqlite"
	frontend := ports.address(primitives.FrontendService)
	services := map[string]config.Service{}
	for name, port := range ports {
		services[string(name)] = config.Service{RPC: config.RPC{BindOnIP: loopback, GRPCPort: port}}
	}
	return &config.Config{
		// The services have twice this long to start. A busy machine can miss the default of 15 seconds.
		Global:       config.Global{Membership: config.Membership{BroadcastAddress: loopback, MaxJoinDuration: readyTimeout / 2}},
		Services:     services,
		PublicClient: config.PublicClient{HostPort: frontend},
		Persistence: config.Persistence{
			DefaultStore:     storeName,
			VisibilityStore:  storeName,
			NumHistoryShards: 1,
			DataStores:       map[string]config.DataStore{storeName: {SQL: store}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				// The server overwrites the stored address with this one at each start.
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
	}
}

func dynamicConfig() dynamicconfig.StaticClient {
	const pollsPerSecond = 1000
	return dynamicconfig.StaticClient{
		// The check is the server's only outbound connection.
		dynamicconfig.EnableServerVersionCheck.Key(): false,

		// At the default of 20 polls a second, every activity waits 50 ms.
		dynamicconfig.TransferProcessorMaxPollRPS.Key():   pollsPerSecond,
		dynamicconfig.TimerProcessorMaxPollRPS.Key():      pollsPerSecond,
		dynamicconfig.VisibilityProcessorMaxPollRPS.Key(): pollsPerSecond,

		// Tenants take turns at a backlog. One that was stored without this is drained beside the new one.
		dynamicconfig.MatchingEnableFairness.Key(): true,

		// A timer or a transfer that keeps failing, as on a full disk, would be set aside for good, and its workflow with it.
		dynamicconfig.HistoryTaskDLQEnabled.Key(): false,

		// Partitions spread load over hosts. On one host they only add forwarding.
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,

		// The server never stops the workers of these three, so they would outlive Close.
		// Retention does not depend on the scanners, and a closing parent then ends its children itself.
		dynamicconfig.TaskQueueScannerEnabled.Key():       false,
		dynamicconfig.HistoryScannerEnabled.Key():         false,
		dynamicconfig.EnableParentClosePolicyWorker.Key(): false,
	}
}
