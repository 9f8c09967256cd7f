import { api, path, useLoad } from '../../api.js'
import { sqlName } from '../../format.js'
import { t } from '../../i18n.js'
import { html } from '../../lib/preact.js'
import { Button, Card, Loaded, Notice } from '../../ui/index.js'
import { Graph } from './graph.js'
import { PipelineLinks, routeOf } from './labels.js'
import { Problems } from './review.js'
import { lastRun, RecentRuns, taskRoute } from './runs.js'

const kindNames = () => ({
  staging: t('Staging table'), model: t('Data model'), working: t('Working table'), file: t('Uploaded files'), connection: t('Source'),
  bronze: 'Bronze', silver: 'Silver', gold: 'Gold', rejected: t('Rejected rows'),
})

// graphOf gives the draft's tables as nodes. Those with a view are to be counted through it.
function graphOf({ pipeline, tables }, { stagings, models, built }) {
  const stagingNode = (table) => ({
    id: table.sqlName, label: `${table.connector}.${table.name}`, kind: 'staging', view: `deduplicated_${table.sqlName}`, route: path`/data/stagings/${table.connector}/${table.name}`,
  })
  const tableNode = (id) => {
    const isIt = (name) => name.toLowerCase() === id.toLowerCase()
    const staging = stagings.find((table) => isIt(table.sqlName))
    if (staging) return stagingNode(staging)
    const model = models.find(({ name }) => isIt(name))
    if (model) return { id, label: id, kind: 'model', view: model.published && `deduplicated_${model.name}`, route: path`/data/models/${model.name}` }
    const stored = built.find(({ name }) => isIt(name))
    if (stored) return { id, label: id, kind: stored.layer, rows: stored.rows, route: path`/data/tables/${id}` }
    const planned = pipeline.tables.find(({ name }) => isIt(name))
    if (planned || id === pipeline.outputModel) return { id, label: id, kind: planned?.layer ?? 'model', note: t('Not built yet') }
    return { id, label: id, kind: 'working', view: id, route: path`/data/tables/${id}` }
  }
  const outsideNode = (source, { kind, name, part }) => {
    const label = { staging: name, connection: `${name}: ${part}`, file: source }[kind]
    const staging = kind === 'staging' && stagings.find((table) => `${table.connector}.${table.name}`.toLowerCase() === label.toLowerCase())
    return staging ? stagingNode(staging) : { id: `source ${source}`, label, kind, route: kind === 'file' && routeOf(pipeline.name, 'uploads') }
  }
  const outputs = tables.map(({ name }) => tableNode(name))
  const links = tables.flatMap(({ sources, origin }, i) => sources.map((source) => [origin ? outsideNode(source, origin) : tableNode(source), outputs[i]]))
  const nodes = new Map([...links.flat(), ...outputs].map((node) => [node.id, { ...node, caption: kindNames()[node.kind] }]))
  return { nodes: [...nodes.values()], edges: links.map(([from, to]) => [from.id, to.id]) }
}

async function loadGraph(review, signal) {
  const [stagings, { models }, built] = await Promise.all(['/stagings', '/models', '/medallionTables'].map((route) => api('GET', route, undefined, signal)))
  const graph = graphOf(review, { stagings: stagings.tables, models, built: built.tables })
  const count = (node) => api('POST', '/query', { sql: `SELECT COUNT(*) FROM ${sqlName(node.view)}` }, signal)
    .then(({ rows }) => ({ ...node, rows: rows[0][0] }), () => ({ ...node, note: t('Could not be counted') }))
  return { ...graph, nodes: await Promise.all(graph.nodes.map((node) => (node.view ? count(node) : node))) }
}

function Tables({ review, runs }) {
  // The tables are counted again once another run has landed.
  const landed = runs.data?.tasks.find((task) => task.status === 'COMPLETED')?.id
  const graph = useLoad((runs.data || runs.error) && `${review.checksum} ${landed}`, (signal) => loadGraph(review, signal))
  return html`
    <${Loaded} from=${graph}>${({ nodes, edges }) => html`<${Graph} label=${t('Graph of tables')} nodes=${nodes} edges=${edges} />`}<//>
    ${review.downstream.length > 0 && html`<div class="pager"><div class="row"><span class="muted">${t('Pipelines downstream')}</span><${PipelineLinks} names=${review.downstream} /></div></div>`}`
}

export function Overview({ pipeline, review, runs }) {
  const last = runs.data && lastRun(runs.data.tasks)
  return html`
    ${last?.status === 'FAILED' && html`
      <${Notice} tone="danger">
        <div><strong>${t('The last run failed, and committed nothing.')}</strong><p class="message">${last.error}</p></div>
        <${Button} href="#${taskRoute(last)}">${t('See the log')}<//>
      <//>`}
    ${review.data && html`<${Problems} review=${review.data} mendable />`}
    <${Card} flush title=${t('Tables')} subtitle=${t('What the draft reads and writes, with the rows that each table has now.')}>
      <${Loaded} from=${review}>${(data) => html`<${Tables} review=${data} runs=${runs} />`}<//>
    <//>
    <${RecentRuns} pipeline=${pipeline} runs=${runs} />`
}
