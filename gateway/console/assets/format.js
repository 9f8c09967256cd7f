import { language } from './i18n.js'

const numbers = new Intl.NumberFormat(language, { maximumFractionDigits: 20 })
const moments = new Intl.DateTimeFormat(language, { dateStyle: 'medium', timeStyle: 'medium' })
const relative = new Intl.RelativeTimeFormat(language, { numeric: 'auto' })

// The API's numbers are decimal text, which Intl formats without rounding. Other text, such as a code with leading zeros, stays as it is.
export const number = (value) => (/^-?(0|[1-9]\d*)(\.\d+)?$/.test(String(value)) ? numbers.format(value) : String(value ?? ''))

export const moment = (time) => moments.format(new Date(time))

export function fromNow(time) {
  const seconds = (new Date(time) - Date.now()) / 1000
  const [unit, size] = [['day', 86400], ['hour', 3600], ['minute', 60]].find(([, size]) => Math.abs(seconds) >= size) ?? ['second', 1]
  return relative.format(Math.round(seconds / size), unit)
}

// duration takes seconds, as a number or as the API's "1.5s".
export function duration(given) {
  const seconds = parseFloat(given)
  if (seconds < 1) return `${Math.max(0, Math.round(seconds * 1000))} ms`
  if (seconds < 60) return `${number(seconds.toFixed(1))} s`
  const minutes = Math.floor(seconds / 60)
  return minutes < 60 ? `${minutes} min ${Math.floor(seconds % 60)} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`
}

export function bytes(given) {
  const step = Math.min(Math.floor(Math.log10(Math.max(Number(given), 1)) / 3), 4)
  return `${number((given / 1000 ** step).toFixed(step ? 1 : 0))} ${['B', 'kB', 'MB', 'GB', 'TB'][step]}`
}

// These write a name and a value into GoogleSQL.
const escaped = (text) => String(text).replace(/[\\`'\x00-\x1f]/g, (c) => `\\x${c.charCodeAt(0).toString(16).padStart(2, '0')}`)
export const sqlName = (name) => `\`${escaped(name)}\``
export const sqlText = (text) => `'${escaped(text)}'`

const reserved = new Set(('all and any array as asc assert_rows_modified at between by case cast collate contains create cross cube current default define ' +
  'desc distinct else end enum escape except exclude exists extract false fetch following for from full graph_table group grouping groups hash having if ignore in ' +
  'inner intersect interval into is join lateral left like limit lookup match_recognize merge natural new no not null nulls of on or order outer over partition ' +
  'preceding proto qualify range recursive respect right rollup rows select set some struct tablesample then to treat true unbounded union unnest using when ' +
  'where window with within').split(' '))

// sqlWord is sqlName for SQL that people read: it quotes only a name that needs it.
export const sqlWord = (name) => (/^[a-z_]\w*$/i.test(name) && !reserved.has(name.toLowerCase()) ? name : sqlName(name))

// shellText is one argument for a POSIX shell.
export const shellText = (text) => `'${text.replaceAll("'", "'\\''")}'`
