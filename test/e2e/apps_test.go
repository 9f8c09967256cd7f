package e2e

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eclusa-data/eclusa/internal/gitrepo/gittest"
	pb "github.com/eclusa-data/eclusa/proto/eclusa/v1"
	"github.com/eclusa-data/eclusa/test/harness"
	"github.com/eclusa-data/eclusa/test/pgtest"
)

// appManifest has a pipeline for each name, whose script is ../sql/NAME.sql.
func appManifest(cron string, names ...string) string {
	var entries []string
	for _, name := range names {
		entries = append(entries, fmt.Sprintf(
			`{"pipelineName": %q, "processScript": "../sql/%[1]s.sql", "outputDataModelName": "guiapedidos", "timeZone": "America/Sao_Paulo"}`, name))
	}
	return fmt.Sprintf(`{"defaults": {"cronExpressions": [%q]}, "pipelines": [%s]}`, cron, strings.Join(entries, ",\n"))
}

func appScript(quantity int) string {
	return fmt.Sprintf("SELECT 'one' AS __mdmId,\n  %d AS quantidade", quantity)
}

const appManifestPath = "app/pipelines.json"

// appFiles is a manifest with no schedule, and its scripts.
func appFiles(names ...string) map[string]string {
	files := map[string]string{appManifestPath: strings.Replace(appManifest("", names...), `[""]`, "[]", 1)}
	for _, name := range names {
		files["sql/"+name+".sql"] = appScript(1)
	}
	return files
}

// serveForApps starts a server that has the example's tables, and no git program.
func serveForApps(t *testing.T, args ...string) (*harness.Server, harness.API) {
	install := harness.NewInstall(t)
	install.Env = []string{"PATH="}
	server := install.Serve(args...)
	server.Run("apply", harness.Example())
	return server, server.API(server.Key("member"))
}

func getApp(api harness.API, name string) *pb.App {
	app := &pb.App{}
	api.OK("GET", "/api/v1/apps/"+name, "", app)
	return app
}

// versionCommits lists the commit of each version, newest first.
func versionCommits(api harness.API, pipeline string) (commits []string) {
	answer := &pb.ListPipelineVersionsResponse{}
	api.OK("GET", "/api/v1/pipelines/"+pipeline+"/versions", "", answer)
	for _, version := range answer.Versions {
		commits = append(commits, version.Commit)
	}
	return commits
}

func quantityAfterRun(api harness.API, pipeline string) string {
	api.Run(pipeline)
	return api.Rows("SELECT quantidade FROM deduplicated_guiapedidos")
}

func TestCheckout(t *testing.T) {
	repository := gittest.Init(t, t.TempDir())
	first := repository.Commit("Begin", appFiles("a", "b"))
	remote := repository.Serve()
	server, api := serveForApps(t, "--allow-addresses", remote.Address+","+repository.Dir)
	server.Run("app", "create", "shop", "--repository", remote.URL, "--manifest", appManifestPath)

	assert.Contains(t, server.Run("app", "checkout", "shop"), "Published b as version 1")
	assert.Equal(t, []string{"a", "b"}, getApp(api, "shop").Pipelines)
	assert.Contains(t, server.Run("pipeline", "versions", "a"), first[:12])

	second := repository.Commit("Double", map[string]string{"sql/a.sql": appScript(2)})
	assert.Regexp(t, second[:12]+" +no .*Double\n"+first[:12]+" +yes .*Begin\n", server.Run("app", "commits", "shop"))
	assert.Equal(t, `[["1"]]`, quantityAfterRun(api, "a"), "a push changes nothing")
	assert.Contains(t, server.Run("app", "checkout", "shop"), "Pipeline b is unchanged at version 1")
	assert.Equal(t, `[["2"]]`, quantityAfterRun(api, "a"))
	api.OK("POST", "/api/v1/apps/shop/checkout", `{"commit": "`+first[:7]+`"}`)
	assert.Equal(t, []string{first, second, first}, versionCommits(api, "a"))
	assert.Equal(t, []string{first}, versionCommits(api, "b"))

	state := func() string {
		return server.Run("pipeline", "list", "--json") + server.Run("schedule", "show", "a")
	}
	before := state()
	fails := func(why string) {
		t.Helper()
		assert.Contains(t, server.Fail("app", "checkout", "shop"), why)
		app := getApp(api, "shop")
		assert.Contains(t, app.Failure, why)
		assert.Equal(t, first, app.LoadedCommit)
		assert.Equal(t, before, state())
	}
	const yearly = "0 0 8 1 1 ?"
	repository.Commit("Break b", map[string]string{appManifestPath: appManifest(yearly, "a", "b"), "sql/b.sql": "SELECT 'one' AS __mdmId,\n  nope"})
	fails("sql/b.sql:2:3")
	assert.Contains(t, server.Run("app", "show", "shop"), "sql/b.sql:2:3")
	repository.Commit("Break the cron", map[string]string{appManifestPath: appManifest("0 0 25 * * ?", "a")})
	fails("0 0 25 * * ?")
	repository.Commit("Leave", map[string]string{appManifestPath: strings.Replace(appManifest(yearly, "a"), "../", "../../", 1)})
	fails("is outside the project")
	outside := harness.Folder(t, map[string]string{"c.sql": appScript(3)})
	require.NoError(t, os.Symlink(filepath.Join(outside, "c.sql"), filepath.Join(repository.Dir, "sql", "c.sql")))
	repository.Commit("Link", map[string]string{appManifestPath: appManifest(yearly, "a", "c")})
	fails("sql/c.sql is a symbolic link")
	server.Run("app", "update", "shop", "--manifest", "wrong.json")
	fails("has no file wrong.json")
	server.Run("app", "update", "shop", "--manifest", appManifestPath, "--branch", "mian")
	fails(`no branch "mian": it has main`)
	assert.Contains(t, server.Fail("app", "update", "shop", "--manifest", "../pipelines.json"), "inside the repository")
	assert.Equal(t, `[["1"]]`, quantityAfterRun(api, "a"), "the loaded version still runs")

	server.Run("app", "update", "shop", "--branch", "main")
	server.Run("app", "checkout", "shop", "--commit", first)
	assert.Empty(t, getApp(api, "shop").Failure)

	server.Run("app", "create", "rival", "--repository", repository.Dir, "--manifest", appManifestPath)
	assert.Contains(t, server.Fail("app", "checkout", "rival", "--commit", second), "pipeline a belongs to app shop")
	assert.Equal(t, before, state())
	assert.Equal(t, http.StatusForbidden, api.Do("DELETE", "/api/v1/apps/shop", "").Status)
	assert.Equal(t, http.StatusForbidden, server.API(server.Key("viewer")).Do("POST", "/api/v1/apps/shop/checkout", "{}").Status)
	assert.Equal(t, http.StatusNotFound, server.API(server.Key("member", "--tenant", "other")).Do("GET", "/api/v1/apps/shop", "").Status)
	server.Run("app", "delete", "shop", "--yes")
	server.Run("app", "checkout", "rival", "--commit", second)
	assert.Equal(t, []string{second, first, second, first}, versionCommits(api, "a"))
}

func TestCheckoutAppliesSchedulesAndNeverResumesOne(t *testing.T) {
	server, api := serveForApps(t)
	server.Run("app", "create", "shop", "--manifest", appManifestPath)
	checkout := func(cron string, names ...string) string {
		files := appFiles(names...)
		files[appManifestPath] = appManifest(cron, names...)
		return server.Run("app", "checkout", "shop", "--from", harness.Folder(t, files), "--confirm-destructive")
	}

	assert.Regexp(t, `Published a as version 1\n  Schedule: enabled.*\n  Next: \d{4}-07-01T08:00:00-03:00, `, checkout("0 0 8 1 7 ?", "a", "b"))
	server.Run("schedule", "pause", "a")
	assert.Regexp(t, `Published a as version 2\n  Schedule: paused.*\nPublished b as version 2\n.*\n  Next: \d{4}-07-01T09:00`, checkout("0 0 9 1 7 ?", "a", "b"))
	assert.True(t, scheduleOf(api, "a").Paused)
	assert.Equal(t, []string{"0 0 9 1 7 ?"}, scheduleOf(api, "a").CronExpressions)

	assert.Contains(t, checkout("0 0 9 1 7 ?"), "Pipeline b left the manifest")
	assert.Empty(t, scheduleOf(api, "b").NextTimes)
	assert.Empty(t, getApp(api, "shop").Pipelines)

	checkout("0 0 9 1 7 ?", "a", "b")
	assert.True(t, scheduleOf(api, "a").Paused, "after leaving the manifest and returning")
	assert.NotEmpty(t, scheduleOf(api, "b").NextTimes)
}

func TestAPrivateRepositorysTokenIsNeverShown(t *testing.T) {
	const old, fresh = "old-token-5f1c9a", "fresh-token-77e0b2"
	repository := gittest.Init(t, t.TempDir())
	first := repository.Commit("Begin", appFiles("a"))
	remote, elsewhere := repository.Serve(), repository.Serve()
	remote.Require(old)
	server, api := serveForApps(t, "--allow-addresses", remote.Address+","+elsewhere.Address, "--log-level", "debug")
	var shown string
	run := func(args ...string) string {
		stdout, stderr, _ := server.Try(args...)
		shown += stdout + stderr
		return stdout + stderr
	}

	assert.Contains(t, run("app", "create", "shop", "--repository", strings.Replace(remote.URL, "//", "//me:"+old+"@", 1)), "give the token separately")
	run("app", "create", "shop", "--repository", remote.URL, "--manifest", appManifestPath)
	assert.Contains(t, run("app", "checkout", "shop"), "the repository is private")
	assert.NoFileExists(t, filepath.Join(server.Dir, "secret.key"))

	update := server.Command("app", "update", "shop", "--token-stdin")
	update.Stdin = strings.NewReader(old + "\n")
	output, err := update.CombinedOutput()
	require.NoError(t, err, "%s", output)
	shown += string(output)
	assert.Contains(t, run("app", "checkout", "shop"), "Published a as version 1")

	remote.Require(fresh)
	second := repository.Commit("Double", map[string]string{"sql/a.sql": appScript(2)})
	assert.Contains(t, run("app", "checkout", "shop"), "may have expired")
	assert.Contains(t, run("app", "commits", "shop"), "may have expired")
	assert.Contains(t, run("app", "show", "shop"), "may have expired")
	assert.Equal(t, []string{first}, versionCommits(api, "a"))

	assert.Contains(t, run("app", "update", "shop", "--token-env", fresh), "no token was given")
	server.Env = append(server.Env, "SHOP_TOKEN="+fresh)
	run("app", "update", "shop", "--token-env", "SHOP_TOKEN", "--json")
	api.OK("PATCH", "/api/v1/apps/shop", `{"branch": "main"}`)
	run("app", "checkout", "shop", "--json")
	assert.Equal(t, []string{second, first}, versionCommits(api, "a"))
	assert.Contains(t, run("app", "list", "--json"), `"hasToken":true`)

	assert.Contains(t, run("app", "update", "shop", "--repository", elsewhere.URL), "was removed")
	assert.Contains(t, run("app", "checkout", "shop"), "unchanged")
	assert.Positive(t, elsewhere.Requests.Load())
	assert.Zero(t, elsewhere.Authorized.Load())

	assert.Contains(t, run("audit"), "app.checkout")
	server.Kill()
	places := map[string]string{"answers": shown, "log": server.Log()}
	require.NoError(t, filepath.WalkDir(server.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		places[path] = string(content)
		return err
	}))
	if server.Cluster != nil {
		places["the catalog"] = pgtest.Dump(t, server.Cluster.CatalogURL)
	} else {
		require.Contains(t, places, filepath.Join(server.Dir, "secret.key"))
	}
	for place, content := range places {
		for _, token := range []string{old, fresh} {
			header := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
			assert.False(t, strings.Contains(content, token) || strings.Contains(content, header), "a token is in %s", place)
		}
	}
}

func TestLocalAddressesAreRefusedButTheCLISendsLocalFiles(t *testing.T) {
	repository := gittest.Init(t, t.TempDir())
	first := repository.Commit("Begin", appFiles("a"))
	second := repository.Commit("Double", map[string]string{"sql/a.sql": appScript(2)})
	remote := repository.Serve()
	server, api := serveForApps(t)
	server.Run("app", "create", "shop", "--manifest", appManifestPath)
	assert.Contains(t, server.Fail("app", "checkout", "shop"), "--from DIR")

	for _, address := range []string{remote.URL, strings.Replace(remote.URL, "127.0.0.1", "localhost", 1), repository.Dir, "file://" + repository.Dir} {
		server.Run("app", "update", "shop", "--repository", address)
		assert.Contains(t, server.Fail("app", "checkout", "shop"), "allow-addresses", address)
		assert.Contains(t, api.Do("GET", "/api/v1/apps/shop/commits", "").Body, "allow-addresses", address)
	}
	assert.Zero(t, remote.Requests.Load())

	require.NoError(t, os.WriteFile(filepath.Join(repository.Dir, "sql", "a.sql"), []byte(appScript(3)), 0o600))
	server.Run("app", "checkout", "shop", "--from", repository.Dir)
	assert.Equal(t, `[["2"]]`, quantityAfterRun(api, "a"))
	assert.True(t, getApp(api, "shop").LoadedFromClient)
	server.Run("app", "checkout", "shop", "--from", repository.Dir, "--uncommitted")
	assert.Equal(t, `[["3"]]`, quantityAfterRun(api, "a"))
	server.Run("app", "checkout", "shop", "--from", repository.Dir, "--commit", first[:8])
	assert.Equal(t, []string{first, "", second}, versionCommits(api, "a"))

	folder := harness.Folder(t, appFiles("a", "b"))
	assert.Contains(t, server.Run("app", "checkout", "shop", "--from", folder), "Published b as version 1")
	assert.Empty(t, getApp(api, "shop").LoadedCommit)
	assert.Contains(t, server.Fail("app", "checkout", "shop", "--from", folder, "--commit", first), "not a Git repository")
	require.NoError(t, os.RemoveAll(filepath.Join(folder, "sql")))
	require.NoError(t, os.Symlink(filepath.Join(repository.Dir, "sql"), filepath.Join(folder, "sql")))
	assert.Contains(t, server.Fail("app", "checkout", "shop", "--from", folder), "escapes")
}
