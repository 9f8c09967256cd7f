package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/catalog"
	"github.com/eclusa-data/eclusa/internal/datadir"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
)

const (
	everySecond  = "* * * * * ?"
	temporalAPI  = "/api/v1/namespaces/eclusa"
	giveUpAfter  = 4 * time.Minute
	scheduledOne = "guia_pedidos"
)

// until polls, for states that the API has no stream for.
func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(giveUpAfter); !holds(); time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

func enableSchedule(api harness.API, pipeline, zone string, crons ...string) *pb.Schedule {
	api.T.Helper()
	body, err := json.Marshal(map[string]any{"cronExpressions": crons, "timeZone": zone})
	require.NoError(api.T, err)
	s := &pb.Schedule{}
	api.OK("POST", "/api/v1/pipelines/"+pipeline+"/schedule/enable", string(body), s)
	return s
}

func scheduleOf(api harness.API, pipeline string) *pb.Schedule {
	s := &pb.Schedule{}
	api.OK("GET", "/api/v1/pipelines/"+pipeline+"/schedule", "", s)
	return s
}

func tasksOf(api harness.API, pipeline string) []*pb.Task {
	list := &pb.ListTasksResponse{}
	api.OK("GET", "/api/v1/tasks?pipeline="+pipeline, "", list)
	return list.Tasks
}

func previewed(install *harness.Install, cron, zone string, from time.Time, count int) (times []time.Time) {
	printed := install.Run("schedule", "preview", cron, "--zone", zone, "--from", from.Format(time.RFC3339), "--count", fmt.Sprint(count))
	for _, line := range strings.Fields(printed) {
		at, err := time.Parse(time.RFC3339, line)
		require.NoError(install.T, err)
		times = append(times, at.UTC())
	}
	return times
}

// withCatalog opens the catalog beside the program.
func withCatalog(t *testing.T, install *harness.Install, work func(*catalog.Catalog, catalog.Schedule)) {
	dir, err := datadir.Open(install.Dir)
	require.NoError(t, err)
	open, address := catalog.Open, dir.Catalog()
	if install.Cluster != nil {
		open, address = catalog.OpenPostgres, install.Cluster.CatalogURL
	}
	c, err := open(t.Context(), address)
	require.NoError(t, err)
	defer func() { require.NoError(t, c.Close()) }()
	rows, err := c.Schedules(t.Context())
	require.NoError(t, err)
	require.Len(t, rows, 1)
	work(c, rows[0])
}

// temporalSchedule is the install's only schedule, in Temporal's own API.
type temporalSchedule struct {
	web  harness.API
	path string
}

func temporalScheduleOf(t *testing.T, server *harness.Server) (s temporalSchedule) {
	withCatalog(t, server.Install, func(_ *catalog.Catalog, row catalog.Schedule) {
		s = temporalSchedule{harness.API{T: t, URL: server.WebURL}, temporalAPI + "/schedules/pipeline-" + row.PipelineID}
	})
	return s
}

func (s temporalSchedule) read(suffix string, into any) {
	reply := s.web.Do("GET", s.path+suffix, "")
	require.Equal(s.web.T, http.StatusOK, reply.Status, reply.Body)
	require.NoError(s.web.T, json.Unmarshal([]byte(reply.Body), into))
}

type temporalInfo struct {
	CreateTime       time.Time
	RecentActions    []struct{ ScheduleTime time.Time }
	RunningWorkflows []json.RawMessage
	BufferSize       json.Number
}

func (s temporalSchedule) info() temporalInfo {
	var described struct{ Info temporalInfo }
	s.read("", &described)
	return described.Info
}

func (i temporalInfo) idle() bool {
	return len(i.RunningWorkflows) == 0 && (i.BufferSize == "" || i.BufferSize == "0")
}

// cronAt fires once.
func cronAt(at time.Time) string { return at.UTC().Format("5 4 15 2 1 ? 2006") }

func TestPreviewNeedsNoDataDirectory(t *testing.T) {
	install := harness.NewEmbedded(t)
	assert.Equal(t, "2026-03-08T03:00:00-04:00\n2026-03-09T02:30:00-04:00\n",
		install.Run("schedule", "preview", "0 30 2 * * ?", "--zone", "America/New_York", "--from", "2026-03-07T12:00:00Z", "--count", "2"))
	assert.Contains(t, install.Fail("schedule", "preview", "0 0 25 * * ?"), `hours: "25"`)
	assert.NoDirExists(t, install.Dir)
}

func TestTemporalFiresAtThePreviewedTimes(t *testing.T) {
	server, api := serveExample(t)
	const cron, zone = "1/3 * * * * ?", "America/Sao_Paulo"
	next := enableSchedule(api, scheduledOne, zone, cron).NextTimes
	require.Len(t, next, 10)
	for i, at := range previewed(server.Install, cron, zone, next[0].AsTime(), 9) {
		assert.Equal(t, at, next[i+1].AsTime())
	}
	temporal := temporalScheduleOf(t, server)
	until(t, "three runs have begun", func() bool { return len(tasksOf(api, scheduledOne)) > 3 })
	assert.Contains(t, server.Run("schedule", "pause", scheduledOne), "paused")
	paused, info := scheduleOf(api, scheduledOne), temporal.info()
	assert.Empty(t, paused.NextTimes)
	api.Await(paused.LastTaskId, pb.Task_COMPLETED)

	// A busy machine may skip a time, and Temporal counts those.
	due := previewed(server.Install, cron, zone, info.CreateTime, len(info.RecentActions)+int(paused.SkippedCount))
	for _, action := range info.RecentActions {
		assert.Contains(t, due, action.ScheduleTime)
	}

	t.Run("running by hand leaves it paused", func(t *testing.T) {
		api := api.For(t)
		api.Run(scheduledOne)
		assert.True(t, scheduleOf(api, scheduledOne).Paused)
	})

	t.Run("over clock changes", func(t *testing.T) {
		crons := []string{"0 30 2 * * ?", "0 0,45 0-2 ? * SAT,SUN", "0 /20 * * * ?", "0 0 23 LW * ?"}
		for _, name := range []string{"America/New_York", "Europe/Berlin", "America/Santiago", "America/Havana", "Australia/Lord_Howe"} {
			zone, err := time.LoadLocation(name)
			require.NoError(t, err)
			_, first := time.Now().AddDate(1, 0, 0).In(zone).ZoneBounds()
			for _, cron := range crons {
				enableSchedule(api.For(t), scheduledOne, name, cron)
				for _, change := range clockChanges(first, 2) {
					from := change.Add(-26*time.Hour - time.Second)
					want := previewed(server.Install, cron, name, from, 100)
					var got struct{ StartTime []time.Time }
					temporal.read("/matching-times?startTime="+from.UTC().Format(time.RFC3339)+"&endTime="+want[99].Format(time.RFC3339), &got)
					require.Equal(t, want, got.StartTime, "%s in %s", cron, name)
				}
			}
		}
	})

	t.Run("deleting the pipeline deletes it", func(t *testing.T) {
		api := api.For(t)
		server.Run("schedule", "pause", scheduledOne)
		until(t, "no run is left", func() bool {
			return !slices.ContainsFunc(tasksOf(api, scheduledOne), func(task *pb.Task) bool { return task.EndTime == nil })
		})
		assert.Contains(t, server.Run("audit"), "schedule.pause")
		server.API(server.Key("tenant-admin")).OK("DELETE", "/api/v1/pipelines/"+scheduledOne, "")
		assert.Equal(t, http.StatusNotFound, temporal.web.Do("GET", temporal.path, "").Status)
	})
}

// clockChanges finds the next hours at which from's zone has a new offset.
func clockChanges(from time.Time, count int) (changes []time.Time) {
	for at := from; len(changes) < count; at = at.Add(time.Hour) {
		_, before := at.Add(-time.Hour).Zone()
		if _, offset := at.Zone(); offset != before {
			changes = append(changes, at)
		}
	}
	return changes
}

func TestTicksNeverPileUpBehindASlowRun(t *testing.T) {
	_, api := serveExample(t)
	publish(api, "endless", slowScript(daysOfWork, 1))
	enableSchedule(api, "endless", "", everySecond)
	until(t, "three times were skipped", func() bool {
		s := scheduleOf(api, "endless")
		return s.SkippedCount >= 3 && s.LastTaskId != ""
	})
	tasks := tasksOf(api, "endless")
	require.Len(t, tasks, 1)

	api.OK("POST", "/api/v1/tasks/"+tasks[0].Id+"/cancel", "")
	until(t, "the schedule goes on", func() bool { return len(tasksOf(api, "endless")) == 2 })
}

func TestCatchUpWaitsForTheRunThatDowntimeInterrupted(t *testing.T) {
	server, api := serveExample(t)
	publish(api, "endless", slowScript(daysOfWork, 1))
	enableSchedule(api, "endless", "", everySecond)
	until(t, "a run has begun", func() bool { return len(tasksOf(api, "endless")) == 1 })
	interrupted := tasksOf(api, "endless")[0].Id
	missed := time.Now().Add(2 * time.Second)
	enableSchedule(api, "endless", "", cronAt(missed))
	server.Kill()
	<-time.After(time.Until(missed))

	server = server.Serve()
	api = server.API(api.Key)
	temporal := temporalScheduleOf(t, server)
	until(t, "a tick is waiting", func() bool { return temporal.info().BufferSize == "1" })
	require.Len(t, tasksOf(api, "endless"), 1)
	api.OK("POST", "/api/v1/tasks/"+interrupted+"/cancel", "")
	until(t, "a run catches up", func() bool { return len(tasksOf(api, "endless")) == 2 })
}

func TestOneRunCatchesUpAndOnlyUnderServe(t *testing.T) {
	install := harness.NewEmbedded(t)
	install.Run("run", harness.Example())
	install.Run("schedule", "enable", scheduledOne, "--cron", everySecond)
	now := time.Now()

	// A command that never ends keeps its own stack up while Temporal fires.
	install.Run("apply", harness.Folder(t, map[string]string{
		"pipelines.json": `{"pipelines": [{"pipelineName": "endless", "processScript": "endless.csql", "outputDataModelName": "guiapedidos"}]}`,
		"endless.csql":   slowScript(daysOfWork, 1),
	}, harness.Example()))
	install.Run("pipeline", "publish", "endless")
	endless := install.Command("pipeline", "run", "endless")
	progress, err := endless.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, endless.Start())
	t.Cleanup(func() { _ = endless.Process.Kill() })
	require.True(t, bufio.NewScanner(progress).Scan())
	var shown struct{ SkippedCount, LastTaskID string }
	until(t, "Temporal has fired and skipped", func() bool {
		require.NoError(t, json.Unmarshal([]byte(install.Run("schedule", "show", scheduledOne, "--json")), &shown))
		return shown.SkippedCount != "0" && time.Since(now) > 3*time.Second
	})
	require.Empty(t, shown.LastTaskID)

	// Three times that have passed, and none to come, so that any run is a catch-up.
	install.Run("schedule", "enable", scheduledOne,
		"--cron", cronAt(now.Add(time.Second)), "--cron", cronAt(now.Add(2*time.Second)), "--cron", cronAt(now.Add(3*time.Second)))
	require.NoError(t, endless.Process.Signal(os.Interrupt))
	require.Error(t, endless.Wait())
	server := install.Serve()
	api, temporal := server.API(server.Key("member")), temporalScheduleOf(t, server)
	until(t, "every tick is over", func() bool { return scheduleOf(api, scheduledOne).LastTaskId != "" && temporal.info().idle() })
	tasks := tasksOf(api, scheduledOne)
	require.Len(t, tasks, 2, "the project's own run, and the catch-up")
	assert.Equal(t, pb.Task_COMPLETED, tasks[0].Status)
}

func TestAScheduleThatIsAMonthBehindRecovers(t *testing.T) {
	install := harness.NewInstall(t)
	install.Run("run", harness.Example())
	// Every second, but only of yesterday.
	install.Run("schedule", "enable", scheduledOne, "--cron", time.Now().UTC().AddDate(0, 0, -1).Format("* * * 2 1 ? 2006"))
	withCatalog(t, install, func(c *catalog.Catalog, row catalog.Schedule) {
		row.Watched = catalog.Time(time.Now().AddDate(0, -1, 0).UnixMicro())
		row.Handled = row.Watched
		require.NoError(t, c.SaveSchedule(t.Context(), row))
	})
	restarted := time.Now()
	server := install.Serve()
	api, temporal := server.API(server.Key("member")), temporalScheduleOf(t, server)
	until(t, "every tick is over", func() bool { return scheduleOf(api, scheduledOne).LastTaskId != "" && temporal.info().idle() })
	assert.True(t, temporal.info().CreateTime.After(restarted), "the schedule was not made anew")
	assert.Len(t, tasksOf(api, scheduledOne), 2, "the project's own run, and the catch-up")
}

func TestOnlyEnableTurnsOnAManifestsSchedule(t *testing.T) {
	project := func(cron string) string {
		return harness.Folder(t, map[string]string{"pipelines.json": fmt.Sprintf(`{"defaults": {"cronExpressions": [%q]}, "pipelines": [
			{"pipelineName": "guia_pedidos", "processScript": "guia_pedidos.csql", "outputDataModelName": "guiapedidos",
				"timeZone": "America/Sao_Paulo", "nextPipelines": ["follower"]},
			{"pipelineName": "follower", "processScript": "guia_pedidos.csql", "outputDataModelName": "guiapedidos"}]}`, cron)}, harness.Example())
	}
	server := harness.NewInstall(t).Serve()
	assert.Contains(t, server.Fail("apply", project("0 0 8 ? * MON-FRY")), `day of week: "FRY"`)
	server.Run("run", project("0 0 8 ? * MON-FRI *"))
	assert.Contains(t, server.Run("schedule", "show", scheduledOne), "only by hand")
	assert.Contains(t, server.Run("schedule", "enable", scheduledOne), "T08:00:00-03:00")
	assert.Contains(t, server.Fail("schedule", "enable", "follower"), "has no cronExpressions")
	assert.Equal(t, http.StatusForbidden, server.API(server.Key("viewer")).Do("POST", "/api/v1/pipelines/guia_pedidos/schedule/pause", "").Status)
}
