import { api, path, useLoad } from '../../api.js'
import { bytes } from '../../format.js'
import { t } from '../../i18n.js'
import { html, useState } from '../../lib/preact.js'
import { Badge, Card, ConfirmButton, DialogButton, Empty, Field, Form, Loaded, Table, Time, toast } from '../../ui/index.js'
import { routeOf } from './labels.js'

const fileTables = (review) => review.tables
  .filter(({ origin }) => origin?.kind === 'file')
  .map(({ name, writeMode }) => ({ name: name.slice('bronze_'.length), appends: writeMode === 'append' }))

const modeHint = (table) => (table.appends ? t('A run adds the rows of every upload that waits, oldest first.') : t('A run reads only the latest upload, which takes the place of the one before.'))

function UploadForm({ route, table, onDone, close }) {
  const [[file], setFiles] = useState([])
  const upload = async () => {
    await api('PUT', route + path`/files/${file.name}`, file)
    toast(t('{name} is uploaded. The next run reads it.', { name: file.name }))
    onDone()
    close()
  }
  return html`
    <${Form} submit=${t('Upload')} onSubmit=${upload} onCancel=${close}>
      <${Field} name="file" type="file" required label=${t('File')} hint=${t('CSV, XLSX, JSON, NDJSON or Parquet, plain or gzip.')} onChange=${setFiles} />
      <p class="muted">${modeHint(table)}</p>
    <//>`
}

const states = () => ({ WAITING: ['info', t('Waits for a run')], LOADED: ['success', t('Read by a run')], DROPPED: ['', t('Dropped')] })

function TableUploads({ pipeline, table, uploads, reload }) {
  const route = routeOf(pipeline) + path`/tables/${table.name}`
  const withdraw = ({ number }) => api('POST', `${route}/withdraw`, { number }).then(reload)
  const upload = html`
    <${DialogButton} needs="MEMBER" icon="upload" label=${t('Upload a file')}>${(close) => html`<${UploadForm} route=${route} table=${table} onDone=${reload} close=${close} />`}<//>`
  return html`
    <${Card} flush title=${table.name} subtitle=${modeHint(table)} actions=${upload}>
      <${Table} label=${table.name} rows=${uploads} rowKey=${({ number }) => number}
        empty=${html`<${Empty} icon="upload" title=${t('No file yet')} hint=${t('The pipeline needs one for this table before it can run.')} />`}
        columns=${[
          { label: t('Files'), cell: ({ files }) => files.map((file) => html`<p class="unwrapped">${file.name} <span class="muted small">${bytes(file.bytes)}</span></p>`) },
          { label: t('Status'), cell: ({ state }) => html`<${Badge} tone=${states()[state][0]}>${states()[state][1]}<//>` },
          { label: t('Uploaded'), cell: ({ uploadTime }) => html`<${Time} value=${uploadTime} />` },
          uploads.some(({ state }) => state === 'WAITING') && { label: t('Actions'), numeric: true, cell: (each) => each.state === 'WAITING' && html`
            <${ConfirmButton} needs="MEMBER" danger label=${t('Withdraw')} onConfirm=${() => withdraw(each)}>${t('No run will read this upload, and its files are deleted.')}<//>` },
        ]} />
    <//>`
}

export function UploadsTab({ pipeline: { name }, review, runs }) {
  const latest = runs.data?.tasks[0]
  const list = useLoad(`${latest?.id} ${latest?.status}`, (signal) => api('GET', `${routeOf(name)}/uploads`, undefined, signal))
  const cards = (tables, uploads) => tables.length > 0
    ? tables.map((table) => html`<${TableUploads} key=${table.name} pipeline=${name} table=${table} uploads=${uploads.filter((each) => each.table === table.name)} reload=${list.reload} />`)
    : html`<${Card}><${Empty} icon="upload" title=${t('No table reads files')} hint=${t('Each run reads its databases, APIs and staging tables by itself.')} /><//>`
  return html`<${Loaded} from=${review}>${(data) => html`<${Loaded} from=${list}>${({ uploads }) => cards(fileTables(data), uploads)}<//>`}<//>`
}
