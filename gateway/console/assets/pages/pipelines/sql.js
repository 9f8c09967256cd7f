import { api, useApi, useLoad, withQuery } from '../../api.js'
import { t } from '../../i18n.js'
import { html, useMemo, useRef, useState } from '../../lib/preact.js'
import { can } from '../../session.js'
import { Button, Card, ConfirmButton, DialogButton, Editor, Field, Loaded, Notice, toast } from '../../ui/index.js'
import { completions } from '../data/tables.js'
import { DefinitionForm } from './definition.js'
import { announce } from './drafts.js'
import { isMedallion, routeOf, Warnings } from './labels.js'
import { Problems } from './review.js'

// useCompletions gives the tenant's tables in the form that the editor takes.
export function useCompletions() {
  const { data } = useApi('/tables')
  return useMemo(() => data && completions(data.tables), [data])
}

function useChosen(scripts, first) {
  const [chosen, choose] = useState(first)
  const script = scripts.find(({ path }) => path === chosen) ?? scripts[0]
  const picker = scripts.length > 1 && html`<${Field} label=${t('Script')} value=${script.path} onChange=${choose} options=${scripts.map(({ path }) => path)} />`
  return { script, picker }
}

function ScriptViewer({ scripts }) {
  const { script, picker } = useChosen(scripts, scripts.find(({ path }) => path.startsWith('silver_'))?.path)
  if (!script) return html`<p class="muted">${t('It only loads Bronze, which takes no SQL.')}</p>`
  return html`${picker}<${Editor} label=${script.path} value=${script.text} />`
}

// Scripts shows the SQL of a version, or else of the draft that has the checksum.
export function Scripts({ name, version, checksum }) {
  const sql = useLoad(`${version} ${checksum}`, (signal) => api('GET', withQuery(`${routeOf(name)}/sql`, { version }), undefined, signal))
  return html`<${Loaded} from=${sql}>${({ scripts }) => html`<${ScriptViewer} scripts=${scripts} />`}<//>`
}

const problemIn = (path, review) => (review?.problemPosition?.file === path ? { message: review.problems[0], position: review.problemPosition } : undefined)

function editsOf(draft, texts) {
  const changed = Object.entries(texts).filter(([path, text]) => text !== draft.texts[path])
  return changed.length > 0 ? { checksum: draft.checksum, texts: Object.fromEntries(changed) } : undefined
}

// Both draft and edits are {checksum, texts}, by path. The edits have only the changed scripts, and the checksum of the draft that they began from.
function ScriptEditor({ pipeline, draft, review, edits, setEdits, onSaved, reload }) {
  const tables = useCompletions()
  const { script, picker } = useChosen(Object.entries(draft.texts).map(([path, text]) => ({ path, text })), pipeline.script.path)
  const latest = useRef({})
  latest.current.edits = edits
  const edited = edits?.texts[script.path]
  const problem = useMemo(() => (edited === undefined ? problemIn(script.path, review) : undefined), [review, script.path, edited === undefined])
  const edit = (typed) => {
    // The editor ends lines with LF, which would make every line of a CRLF file differ.
    const text = script.text.includes('\r\n') ? typed.replaceAll('\n', '\r\n') : typed
    setEdits(editsOf({ ...draft, checksum: edits?.checksum ?? draft.checksum }, { ...edits?.texts, [script.path]: text }))
  }
  const save = async () => {
    if (!edits || latest.current.saving) return
    latest.current.saving = true
    try {
      const scripts = Object.entries(edits.texts).map(([path, text]) => ({ path, text }))
      const { draftChecksum } = await api('PATCH', `${routeOf(pipeline.name)}/draft`, { draftChecksum: edits.checksum, scripts })
      const saved = { checksum: draftChecksum, texts: { ...draft.texts, ...edits.texts } }
      onSaved(saved)
      // What was typed during the call is still to be saved.
      setEdits(editsOf(saved, { ...draft.texts, ...latest.current.edits?.texts }))
      announce()
    } catch (error) {
      toast(error.message, 'danger')
    }
    latest.current.saving = false
    reload()
  }
  const actions = html`
    ${edits && html`<${ConfirmButton} kind="quiet" danger label=${t('Discard edits')} onConfirm=${async () => setEdits()}>${t('What you typed since the draft was last saved is lost.')}<//>`}
    <${Button} kind=${edits ? 'primary' : ''} disabled=${!edits} onClick=${save}>${t('Save draft')}<//>`
  return html`
    ${edits && edits.checksum !== draft.checksum && html`
      <${Notice} tone="warning">${t('Someone changed the draft after you began. Copy your text, and discard your edits to see theirs.')}<//>`}
    <${Card} title=${script.path} subtitle=${t('Saving changes only the draft. Ctrl+Enter saves.')} actions=${actions}>
      ${picker}
      <${Editor} key=${script.path} label=${script.path} value=${edited ?? script.text} tables=${tables} problem=${problem} onChange=${edit} onRun=${save} />
    <//>`
}

function MedallionSql({ pipeline, reload }) {
  const replace = html`
    <${DialogButton} needs="MEMBER" wide icon="edit" label=${t('Replace the definition')}>
      ${(close) => html`<${DefinitionForm} replaces=${pipeline.name} onCancel=${close} onSaved=${() => { reload(); close() }} />`}
    <//>`
  return html`
    <${Card} title=${t('The SQL of the draft')} subtitle=${t('It is compiled from the medallion definition.')} actions=${replace}>
      <${Scripts} name=${pipeline.name} checksum=${pipeline.draftChecksum} />
    <//>`
}

// The last draft stays on show while the next one loads, so that saving keeps the cursor and the undo history.
function EditableSql({ pipeline, review, ...editing }) {
  const [draft, setDraft] = useState()
  const loaded = useLoad(pipeline.draftChecksum, async (signal) => {
    const { scripts } = await api('GET', `${routeOf(pipeline.name)}/sql`, undefined, signal)
    setDraft({ checksum: pipeline.draftChecksum, texts: Object.fromEntries(scripts.map(({ path, text }) => [path, text])) })
  })
  return html`<${Loaded} from=${{ ...loaded, data: draft }}>${() => html`<${ScriptEditor} pipeline=${pipeline} draft=${draft} onSaved=${setDraft} review=${review.data} ...${editing} />`}<//>`
}

const ReadOnlySql = ({ pipeline }) => html`<${Card} title=${t('The SQL of the draft')}><${Scripts} name=${pipeline.name} checksum=${pipeline.draftChecksum} /><//>`

export function SqlTab(page) {
  const review = page.review.data
  const ScriptSql = can('MEMBER') ? EditableSql : ReadOnlySql
  return html`
    ${review && html`<${Problems} review=${review} />`}
    <${isMedallion(page.pipeline) ? MedallionSql : ScriptSql} ...${page} />
    ${review && html`<${Warnings} warnings=${review.warnings} />`}`
}
