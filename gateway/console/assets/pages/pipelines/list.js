import { useApi } from '../../api.js'
import { number } from '../../format.js'
import { t } from '../../i18n.js'
import { html, useState } from '../../lib/preact.js'
import { Badge, Button, Card, Empty, Loaded, Page, Pager, Table, usePager } from '../../ui/index.js'
import { kindName, NextRun, routeOf } from './labels.js'
import { LastRun, lastRun, useRuns } from './runs.js'
import { Welcome } from './welcome.js'

// Each row asks for its own runs and schedule, so a page is kept short.
const pageSize = 20

function Cell({ from, children }) {
  if (from.data) return children(from.data)
  return from.error ? html`<span class="muted" title=${from.error.message}>${t('Unavailable')}</span>` : html`<span class="muted">…</span>`
}

const LastRunCell = ({ name }) => html`<${Cell} from=${useRuns(name)}>${({ tasks }) => html`<${LastRun} task=${lastRun(tasks)} />`}<//>`

const NextRunCell = ({ name }) => html`
  <${Cell} from=${useApi(`${routeOf(name)}/schedule`, { every: 30_000 })}>${(schedule) => html`<${NextRun} schedule=${schedule} />`}<//>`

const Name = ({ pipeline }) => html`
  <a href="#${routeOf(pipeline.name)}"><strong>${pipeline.name}</strong></a>
  <p class="muted small">${[kindName(pipeline), pipeline.description].filter(Boolean).join(' · ')}</p>`

const Publication = ({ pipeline }) => pipeline.publishedVersion
  ? html`<div class="row">
      <span class="unwrapped">${t('Version {n}', { n: pipeline.publishedVersion })}</span>
      ${pipeline.hasUnpublishedChanges && html`<${Badge} tone="warning">${t('Unpublished changes')}<//>`}
    </div>`
  : html`<${Badge}>${t('Not published')}<//>`

function Pipelines({ pipelines }) {
  const [search, setSearch] = useState('')
  const pager = usePager(search)
  const found = pipelines.filter((each) => `${each.name} ${each.description} ${each.outputModel}`.toLowerCase().includes(search.trim().toLowerCase()))
  const start = pager.token ?? 0
  return html`
    ${pipelines.length > 5 && html`
      <div><input type="search" aria-label=${t('Find a pipeline')} placeholder=${t('Find a pipeline')} value=${search} onInput=${({ target }) => setSearch(target.value)} /></div>`}
    <${Card} flush>
      <div class="pipeline-list">
        <${Table} label=${t('Pipelines')} rows=${found.slice(start, start + pageSize)} rowKey=${({ name }) => name}
          empty=${html`<${Empty} icon="pipeline" title=${t('No pipeline matches')} hint=${t('Try a part of its name, description or model.')} />`}
          columns=${[
            { label: t('Pipeline'), cell: (pipeline) => html`<${Name} pipeline=${pipeline} />` },
            { label: t('Publication'), cell: (pipeline) => html`<${Publication} pipeline=${pipeline} />` },
            { label: t('Last run'), cell: ({ name }) => html`<span class="cell-label">${t('Last run')}</span><${LastRunCell} name=${name} />` },
            { label: t('Next run'), cell: ({ name }) => html`<span class="cell-label">${t('Next run')}</span><${NextRunCell} name=${name} />` },
          ]} />
      </div>
      ${found.length > pageSize && html`
        <${Pager} pager=${pager} next=${start + pageSize < found.length && start + pageSize}>${t('Pipelines: {n}', { n: number(found.length) })}<//>`}
    <//>`
}

export function ListPage() {
  const list = useApi('/pipelines', { every: 30_000 })
  const actions = html`
    <${Button} icon="git" href="#/apps">${t('Git checkout')}<//>
    <${Button} needs="MEMBER" kind=${list.data?.pipelines.length ? 'primary' : ''} icon="plus" href="#/pipelines-new">${t('New pipeline')}<//>`
  return html`
    <${Page} title=${t('Pipelines')} subtitle=${t('Versioned SQL that turns raw records into tables you can trust.')} actions=${actions}>
      <${Loaded} from=${list}>${({ pipelines }) => (pipelines.length > 0 ? html`<${Pipelines} pipelines=${pipelines} />` : html`<${Welcome} />`)}<//>
    <//>`
}
