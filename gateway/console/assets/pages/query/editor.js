import { api } from '../../api.js'
import { t } from '../../i18n.js'
import { html, useEffect, useMemo, useRef, useState } from '../../lib/preact.js'
import { can } from '../../session.js'
import { Button, Card, Editor, Page } from '../../ui/index.js'
import { completions, useTables } from '../data/tables.js'
import { TableBrowser } from './browser.js'
import { recall, remember, rememberRun } from './memory.js'
import { Outcome, pageSize } from './outcome.js'

// useRun sends one script at a time. Leaving the page does not stop it, since a script would be left half done.
function useRun(onRan) {
  const [run, setRun] = useState()
  const busy = useRef(false)
  const start = async (sql, options) => {
    if (busy.current || !sql.trim()) return
    busy.current = true
    const [stop, began] = [new AbortController(), performance.now()]
    rememberRun(sql)
    setRun({ stop })
    const outcome = await api('POST', '/query', { sql, pageSize, ...options }, stop.signal)
      .then((answer) => ({ answer }), (error) => (stop.signal.aborted ? { cancelled: true } : { error }))
    busy.current = false
    setRun({ ...outcome, sql, described: Boolean(options), seconds: (performance.now() - began) / 1000 })
    if (!options) onRan()
  }
  return [run, start, setRun]
}

const Recent = ({ onPick }) => recall().recent.length > 0 && html`
  <${Card} title=${t('Recent queries')} flush>
    <ul class="recent-queries">
      ${recall().recent.map((sql) => html`<li key=${sql}><button type="button" class="mono" onClick=${() => onPick(sql)}>${sql.slice(0, 200)}</button></li>`)}
    </ul>
  <//>`

export function QueryPage({ query }) {
  const [text, setText] = useState(query.sql ?? recall().text)
  const [described, setDescribed] = useState(new Map())
  const view = useRef()
  const listed = useTables()
  const tables = useMemo(() => listed.data?.map((table) => ({ columns: described.get(table.name), ...table })), [listed.data, described])
  const names = useMemo(() => tables && completions(tables), [tables])
  const [run, start, setRun] = useRun(() => {
    setDescribed(new Map())
    listed.reload()
  })
  useEffect(() => {
    if (query.sql) setText(query.sql)
  }, [query.sql])

  const edit = (sql) => {
    setText(sql)
    remember({ text: sql })
    // Or else a reload would put the link's SQL back.
    if (location.hash.includes('?')) history.replaceState(null, '', '#/query')
  }
  // Through the editor, so that Ctrl+Z takes it back.
  const change = (transaction) => {
    view.current?.dispatch(transaction(view.current.state), { scrollIntoView: true })
    view.current?.focus()
  }
  const insert = (word) => change((state) => state.replaceSelection(/[\w`]/.test(state.sliceDoc(Math.max(state.selection.main.from - 1, 0), state.selection.main.from)) ? ` ${word}` : word))
  const replace = (sql) => change((state) => ({ changes: { from: 0, to: state.doc.length, insert: sql }, selection: { anchor: state.toText(sql).length } }))
  // The editor's own text, since a key may come before the next render.
  const send = (options) => void start(view.current?.state.doc.toString() ?? text, options)
  const problem = run?.sql === text ? run.error : undefined
  const locate = () => {
    setRun({ ...run, error: { ...problem, message: problem.message } })
    view.current.focus()
  }
  const idle = !run?.stop && text.trim() !== ''

  return html`
    <${Page} title=${t('Query')} subtitle=${can('MEMBER') ? t('GoogleSQL on the tables of this tenant: one statement, or a script.') : t('GoogleSQL on the tables of this tenant. Your role only reads, and personal data is masked.')}>
      <div class="with-aside">
        <div class="stack">
          <${Card} flush>
            <${Editor} label=${t('SQL')} value=${text} placeholder="SELECT …" tables=${names} problem=${problem} view=${view} onChange=${edit} onRun=${send} />
            <div class="row query-actions">
              <${Button} kind="primary" icon="play" disabled=${!idle} onClick=${() => send()}>${t('Run query')}<//>
              <${Button} disabled=${!idle} onClick=${() => send({ dryRun: true })}>${t('Dry run')}<//>
              <${Button} disabled=${!idle} onClick=${() => send({ explain: true })}>${t('Explain')}<//>
              ${run?.stop && html`<${Button} icon="close" onClick=${() => run.stop.abort()}>${t('Cancel')}<//>`}
              <span class="muted small shortcuts"><kbd>Ctrl+Enter</kbd> ${t('runs it')} · <kbd>${t('Ctrl+Space')}</kbd> ${t('completes')}</span>
            </div>
          <//>
          <${Outcome} run=${run} onLocate=${problem && locate} />
        </div>
        <div class="stack">
          <${TableBrowser} from=${{ ...listed, data: tables }} onInsert=${insert} onQuery=${replace}
            onDescribed=${(name, columns) => setDescribed((old) => new Map(old).set(name, columns))} />
          <${Recent} onPick=${replace} />
        </div>
      </div>
    <//>`
}
