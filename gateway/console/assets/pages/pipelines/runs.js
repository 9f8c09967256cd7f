import { api, path, useApi, withQuery } from '../../api.js'
import { duration, number } from '../../format.js'
import { t } from '../../i18n.js'
import { html, useState } from '../../lib/preact.js'
import { go } from '../../router.js'
import { Button, Card, DialogButton, Empty, Field, Form, Loaded, None, Notice, Status, Table, Time } from '../../ui/index.js'
import { isActive } from '../activity/tasks.js'
import { isMedallion, routeOf } from './labels.js'

export const taskRoute = (task) => (task.kind === 'SHADOW_RUN' ? path`/shadows/${task.id}` : path`/activity/${task.id}`)

export const useRuns = (pipeline) =>
  useApi(withQuery('/tasks', { pipeline, kind: 'PIPELINE_RUN', pageSize: 8 }), { every: ({ tasks }) => (tasks.some(isActive) ? 2000 : 20_000) })

export const lastRun = (tasks) => tasks.find((task) => !task.dryRun)

export const LastRun = ({ task }) => task
  ? html`<a class="row last-run" href="#${taskRoute(task)}"><${Status} status=${task.status} /><${Time} value=${task.endTime ?? task.createTime} /></a>`
  : html`<span class="muted">${t('Never run')}</span>`

function runName(task) {
  if (task.rollbackTo) return task.dryRun ? t('Dry run of a rollback to version {n}', { n: task.rollbackTo }) : t('Rollback to version {n}', { n: task.rollbackTo })
  if (task.rebuild) return t('Rebuild')
  if (task.skipped) return t('Skipped: nothing new')
  if (!task.startTime) return t('Pipeline run')
  return task.incremental ? t('Incremental run') : t('Full run')
}

export const RecentRuns = ({ pipeline, runs }) => html`
  <${Card} flush title=${t('Recent runs')} actions=${html`<a href="#${withQuery('/activity', { pipeline: pipeline.name })}">${t('All its activity')}</a>`}>
    <${Loaded} from=${runs}>
      ${({ tasks }) => html`
        <${Table} label=${t('Recent runs')} rows=${tasks} rowKey=${(task) => task.id}
          empty=${html`<${Empty} icon="play" title=${t('No runs yet')} hint=${t('A published version runs when you ask, or on its schedule.')} />`}
          columns=${[
            { label: t('Task'), cell: (task) => html`<a class="unwrapped" href="#${taskRoute(task)}">${runName(task)}</a>` },
            { label: t('Status'), cell: (task) => html`<${Status} status=${task.status} />` },
            { label: t('Started'), cell: (task) => html`<${Time} value=${task.startTime} />` },
            { label: t('Version'), numeric: true, cell: (task) => task.version || html`<${None} />` },
            { label: t('Duration'), numeric: true, cell: (task) => (task.startTime && task.endTime ? duration((new Date(task.endTime) - new Date(task.startTime)) / 1000) : html`<${None} />`) },
            { label: isMedallion(pipeline) ? t('Gold rows') : t('Rows written'), numeric: true, cell: (task) => (task.status === 'COMPLETED' && !task.dryRun ? number(task.rows?.written ?? 0) : html`<${None} />`) },
          ]} />`}
    <//>
  <//>`

const scriptModes = () => ({
  usual: [t('What is new'), t('Reads what arrived since the last run. The first run reads everything.')],
  allData: [t('All data'), t('Writes the full output over the existing records, and leaves those that it no longer returns.')],
  rebuild: [t('Rebuild'), t('Replaces all the rows of this pipeline with its full output. Records that it no longer returns are deleted.')],
})

const medallionModes = () => ({
  usual: [t('What is new'), t('Reads each source into Bronze, and builds Silver and Gold anew.')],
  allData: [t('All data'), t('Append tables ignore their watermark, and add the rows that Bronze lacks.')],
  rebuild: [t('Rebuild'), t('Append tables of databases, APIs and staging tables start afresh. Rows that their source no longer has are lost.')],
})

function RunForm({ pipeline, isNewVersion, close }) {
  const [mode, setMode] = useState('usual')
  const modes = isMedallion(pipeline) ? medallionModes() : scriptModes()
  const run = async () => go(taskRoute(await api('POST', `${routeOf(pipeline.name)}/run`, { allData: mode === 'allData', rebuild: mode === 'rebuild' })))
  return html`
    <${Form} submit=${t('Run version {n}', { n: pipeline.publishedVersion })} danger=${mode === 'rebuild'} onSubmit=${run} onCancel=${close}>
      <${Field} name="mode" label=${t('What to process')} value=${mode} onChange=${setMode} hint=${modes[mode][1]}
        options=${Object.entries(modes).map(([value, [label]]) => [value, label])} />
      ${isNewVersion && mode === 'usual' && !isMedallion(pipeline) && html`
        <${Notice}>${t('Existing records keep what an earlier version wrote. Choose Rebuild to bring them all up to date.')}<//>`}
      ${pipeline.hasUnpublishedChanges && html`<${Notice} tone="warning">${t('The draft has changes that this run will not use. Publish them first if you want them.')}<//>`}
      <p class="muted">${t('The schedule stays as it is.')}</p>
    <//>`
}

export const RunButton = ({ pipeline, isNewVersion, kind }) => html`
  <${DialogButton} needs="MEMBER" kind=${kind} icon="play" label=${t('Run now')} disabled=${!pipeline.publishedVersion}>
    ${(close) => html`<${RunForm} pipeline=${pipeline} isNewVersion=${isNewVersion} close=${close} />`}
  <//>`

export const ShadowButton = ({ name, kind }) => html`
  <${Button} needs="MEMBER" kind=${kind} icon="compare" onClick=${async () => go(taskRoute(await api('POST', `${routeOf(name)}/shadow`, {})))}>${t('Shadow run')}<//>`
