package review

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/eclusa-data/eclusa/internal/manifest"
)

// settings compares what a manifest's entry says besides its scripts and its output.
func (c comparison) settings(old, now manifest.Pipeline) {
	if before, after := times(old.Cron, old.TimeZone), times(now.Cron, now.TimeZone); before != after {
		c.add(Change{}, "has its manifest's schedule changed from %s to %s", before, after)
	}
	for _, setting := range []struct {
		key      string
		old, now any
	}{
		{"pipelineDescription", old.Description, now.Description},
		{"sourceEntities", declared(old), declared(now)},
		{"nextPipelines", old.NextPipelines, now.NextPipelines},
		{"overlapDeltaMinutes", old.OverlapMinutes, now.OverlapMinutes},
		{"checkExistsDataToProcess", old.CheckExistsData, now.CheckExistsData},
		{"useBatchNotification", old.UseBatchNotification, now.UseBatchNotification},
		{"useBatchSQLEfficiency", old.UseBatchSQLEfficiency, now.UseBatchSQLEfficiency},
		{"tempTableRetentionPeriodDays", old.TempTableRetentionDays, now.TempTableRetentionDays},
		{"maximumBytesBilled", old.MaxBytesBilled, now.MaxBytesBilled},
		{"sendTo", old.SendTo, now.SendTo},
		{"fanOut", old.FanOut, now.FanOut},
		{"additionalParameters", old.AdditionalParameters, now.AdditionalParameters},
		{"workerType", old.WorkerType, now.WorkerType},
		{"maxNumWorkers", old.MaxWorkers, now.MaxWorkers},
	} {
		if before, after := written(setting.old), written(setting.now); before != after {
			c.add(Change{}, "has %s changed from %s to %s", setting.key, before, after)
		}
	}
	// A change of the warehouse's own clear is a change of write mode, and is told as that.
	if none := (manifest.Tenants{}); (old.Clear.BigQuery == none) != (now.Clear.BigQuery == none) {
		return
	}
	if old.Clear != now.Clear {
		c.add(Change{Destructive: len(without(stores(now.Clear), stores(old.Clear))) > 0}, "has clear changed from %s to %s", series(stores(old.Clear)), series(stores(now.Clear)))
	}
}

func times(crons []string, zone string) string {
	if len(crons) == 0 {
		return fmt.Sprintf("manual (%s)", zone)
	}
	return fmt.Sprintf("%s (%s)", strings.Join(crons, "; "), zone)
}

func declared(entry manifest.Pipeline) (names []string) {
	for _, staging := range entry.Stagings {
		names = append(names, staging.Connector+"."+staging.Table)
	}
	return append(names, entry.Models...)
}

func stores(d manifest.Destinations) (names []string) {
	add := func(name string, on bool) {
		if on {
			names = append(names, name)
		}
	}
	both := func(name string, tenants manifest.Tenants) {
		add(name+".unified", tenants.Unified)
		add(name+".customer", tenants.Customer)
	}
	both("bigquery", d.BigQuery)
	both("subscriptions", d.Subscriptions)
	both("lowLatency", d.LowLatency)
	add("realtime", d.Realtime)
	add("cds", d.CDS)
	return names
}

func written(value any) string {
	encoded, _ := json.Marshal(value) // plain data always encodes
	if text := string(encoded); text != "null" && text != "[]" && text != "{}" && text != `""` {
		return text
	}
	return "nothing"
}
