package feedbench

import "bytes"

const (
	reasoning = iota
	content
	toolStart
	toolArgs
)

var kindNames = []string{"reasoning", "content", "tool_start", "tool_args"}

// Log takes a parser's events, as a server's response buffer would: their text is copied into room
// that was made before the timing, so that the events themselves can be dropped.
type Log struct {
	text   []byte
	events []event
}

type event struct{ kind, call, end int }

func (l *Log) Reasoning(text string)           { l.add(reasoning, 0, text) }
func (l *Log) Content(text string)             { l.add(content, 0, text) }
func (l *Log) ToolStart(call int, name string) { l.add(toolStart, call, name) }

// ToolArgs takes a piece of a call's arguments. The pieces, joined, are JSON.
func (l *Log) ToolArgs(call int, piece string) { l.add(toolArgs, call, piece) }

func (l *Log) add(kind, call int, text string) {
	if text != "" {
		l.text = append(l.text, text...)
		l.events = append(l.events, event{kind, call, len(l.text)})
	}
}

// The room is written to, or the parser would pay for its pages. Escapes lengthen JSON.
func newLog(length, chunks int) *Log {
	l := &Log{bytes.Repeat([]byte{' '}, 3*length+1024), make([]event, 2*chunks+length/32+16)}
	for index := range l.events {
		l.events[index].end = 1
	}
	l.clear()
	return l
}

func (l *Log) clear() { l.text, l.events = l.text[:0], l.events[:0] }

// joinRuns makes one event of each run of like ones: thousands take longer to send than to parse.
func (l *Log) joinRuns() {
	kept := l.events[:0]
	for _, e := range l.events {
		last := len(kept) - 1
		if last >= 0 && e.kind != toolStart && e.kind == kept[last].kind && e.call == kept[last].call {
			kept = kept[:last]
		}
		kept = append(kept, e)
	}
	l.events = kept
}

func (l *Log) triples() [][3]any {
	triples, start := make([][3]any, len(l.events)), 0
	for index, e := range l.events {
		triples[index] = [3]any{kindNames[e.kind], nil, string(l.text[start:e.end])}
		if e.kind >= toolStart {
			triples[index][1] = e.call
		}
		start = e.end
	}
	return triples
}
