import { t } from './i18n.js'
import { useEffect, useRef, useState } from './lib/preact.js'
import { session } from './session.js'

// path is a tag that encodes what is put into a URL: path`/pipelines/${name}`.
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map((value) => encodeURIComponent(value)))

// withQuery leaves out the parameters that are empty.
export function withQuery(url, parameters) {
  const query = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)))
  return query ? `${url}?${query}` : url
}

// send makes a call with the session's rights, and returns the reply whatever its status.
export async function send(method, url, body, signal, tenant = session.tenant) {
  const headers = { 'X-Eclusa-Csrf': session.csrf, 'X-Eclusa-Tenant': tenant }
  const reply = await fetch(url, { method, headers, body, signal }).catch((error) => {
    throw signal?.aborted ? error : new Error(t('The server did not answer. Check that it is running, and try again.'))
  })
  if (reply.status === 401) location.reload()
  return reply
}

// api calls a route under /api/v1. A file or a string is sent as it is. An error has the status, any position in a text,
// and the losses for which a rollback was refused. An organization admin may name another tenant to act on.
export async function api(method, route, body, signal, tenant) {
  const asItIs = body === undefined || body instanceof Blob || typeof body === 'string'
  const reply = await send(method, `/api/v1${route}`, asItIs ? body : JSON.stringify(body), signal, tenant)
  const answer = await reply.json().catch(() => undefined)
  if (reply.ok && answer) return answer
  const detail = (reason) => answer?.details?.find((each) => each.reason === reason)?.metadata
  throw Object.assign(new Error(answer?.message ?? `HTTP ${reply.status}`), { status: reply.status, position: detail('SQL_POSITION'), losses: detail('IRREVERSIBLE')?.losses })
}

// useLoad keeps what load gives, again whenever the key changes. With a falsy key it waits.
// every is milliseconds between reloads, or a function of the data that gives them, or nothing to stop.
export function useLoad(key, load, { every } = {}) {
  const [state, setState] = useState({})
  const [round, setRound] = useState(0)
  const latest = useRef()
  latest.current = { load, every }
  useEffect(() => {
    if (!key) return undefined
    const stop = new AbortController()
    let timer
    const again = (data) => {
      const wait = typeof latest.current.every === 'function' ? data && latest.current.every(data) : latest.current.every
      if (wait) timer = setTimeout(() => (document.hidden ? again(data) : run(data)), wait)
    }
    const run = async (last) => {
      const outcome = await latest.current.load(stop.signal).then((data) => ({ data }), (error) => ({ error, data: last }))
      if (stop.signal.aborted) return
      setState({ key, ...outcome })
      again(outcome.data)
    }
    run()
    return () => {
      stop.abort()
      clearTimeout(timer)
    }
  }, [key, round])
  return { ...(state.key === key && state), reload: () => setRound((n) => n + 1) }
}

export const useApi = (route, options) => useLoad(route, (signal) => api('GET', route, undefined, signal), options)

export function download(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }))
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
