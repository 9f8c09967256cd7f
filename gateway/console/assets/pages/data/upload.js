import { api, path } from '../../api.js'
import { number, shellText } from '../../format.js'
import { t } from '../../i18n.js'
import { html, useState } from '../../lib/preact.js'
import { Card, CopyButton, DialogButton, Field, Form, Notice, useForm } from '../../ui/index.js'
import { stagingResource } from './tables.js'

const samples = { STRING: 'text', LONG: 1, DOUBLE: 1.5, DECIMAL: '1.50', BOOLEAN: true, DATE: '2026-12-31' }

const sampleOf = (fields) => Object.fromEntries(fields.map(({ name, type, repeated, fields: nested }) => {
  const value = type === 'OBJECT' ? sampleOf(nested) : samples[type]
  return [name, repeated ? [value] : value]
}))

const sampleRecords = (table) => JSON.stringify([sampleOf(table.fields.filter(({ name }, i) => i < 6 || table.key.includes(name)))])

const Stored = ({ answer, close }) => html`
  <${Notice} tone="success">
    <div role="status">
      <strong>${t('Rows stored: {n}', { n: number(answer.rows) })}</strong>
      ${answer.addedFields.length > 0 && html`<p class="message">${t('New fields: {names}', { names: answer.addedFields.join(', ') })}</p>`}
      ${answer.ignoredMetadata > 0 && html`<p>${t('Values ignored because the platform sets those columns: {n}', { n: number(answer.ignoredMetadata) })}</p>`}
    </div>
  <//>
  <div class="row end"><button type="button" class="button primary" ref=${(button) => button?.focus()} onClick=${close}>${t('See the rows')}</button></div>`

function UploadForm({ table, onStored, close }) {
  const { values, bind } = useForm({ way: 'file', files: [], text: '' })
  const [answer, setAnswer] = useState()
  const upload = async () => {
    const [name, content] = values.way === 'file' ? [values.files[0].name, values.files[0]] : ['pasted', values.text]
    setAnswer(await api('PUT', stagingResource(table) + path`/files/${name}`, content))
    onStored()
  }
  if (answer) return html`<${Stored} answer=${answer} close=${close} />`
  return html`
    <${Form} submit=${t('Upload')} onSubmit=${upload} onCancel=${close}>
      <${Field} label=${t('Records from')} options=${[['file', t('A file')], ['text', t('Pasted text')]]} ...${bind('way')} />
      ${values.way === 'file'
        ? html`<${Field} key="file" label=${t('File')} type="file" required hint=${t('JSON, NDJSON, CSV or Parquet. Columns are matched to fields by name.')} ...${bind('files')} />`
        : html`<${Field} key="text" label=${t('Records')} rows="8" required placeholder=${sampleRecords(table)} hint=${t('JSON, or CSV with a header.')} ...${bind('text')} />`}
      <p class="muted">${t('It is stored whole or not at all. A key that the table already has gets a new version.')}</p>
    <//>`
}

export const Upload = ({ table, onStored, ...button }) => html`
  <${DialogButton} needs="MEMBER" icon="upload" label=${t('Upload records')} ...${button}>
    ${(close) => html`<${UploadForm} table=${table} onStored=${onStored} close=${close} />`}
  <//>`

export function OverHTTP({ table }) {
  const address = location.origin + path`/api/v6/staging/intake/${table.name}?connectorId=${table.connector}`
  const command = `curl ${shellText(address)} \\\n  -H "Authorization: Bearer $ECLUSA_API_KEY" \\\n  -d ${shellText(sampleRecords(table))}`
  return html`
    <${Card} title=${t('Send records over HTTP')} subtitle=${t('With the key of a member. The rows can be queried as soon as it answers.')} actions=${html`<${CopyButton} text=${command} />`}>
      <pre class="code" tabindex="0">${command}</pre>
    <//>`
}
