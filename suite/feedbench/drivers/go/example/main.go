// A small parser of qwen-xml, to show how one is connected. It delivers each call whole.
package main

import (
	"bytes"
	"encoding/json"
	"strings"

	"feedbench"
)

const (
	inReasoning = iota
	inContent
	inCall
)

var (
	closers = [][]byte{[]byte("</think>"), []byte("<tool_call>"), []byte("</tool_call>")}
	next    = []int{inContent, inCall, inContent}
)

type tool struct {
	Name       string
	Parameters struct{ Properties map[string]struct{ Type any } }
}

type parser struct {
	tools  map[string]tool
	state  int
	buffer []byte
	calls  int
}

func prepare(turn *feedbench.Turn) (func() feedbench.Parser, error) {
	tools := map[string]tool{}
	for _, schema := range turn.Tools {
		var decoded tool
		if err := json.Unmarshal(schema, &decoded); err != nil {
			return nil, err
		}
		tools[decoded.Name] = decoded
	}
	state := inContent
	if turn.Thinking {
		state = inReasoning
	}
	return func() feedbench.Parser { return &parser{tools: tools, state: state} }, nil
}

func (p *parser) Feed(chunk string, log *feedbench.Log) error {
	searched := len(p.buffer)
	p.buffer = append(p.buffer, chunk...)
	for {
		closer := closers[p.state]
		from := max(searched-len(closer), 0)
		at := bytes.Index(p.buffer[from:], closer)
		if at < 0 {
			held := len(closer) - 1
			for !bytes.HasSuffix(p.buffer, closer[:held]) {
				held--
			}
			p.release(len(p.buffer)-held, log)
			return nil
		}
		if p.state == inCall {
			p.deliver(string(p.buffer[:from+at]), log)
			p.buffer = p.buffer[from+at:]
		}
		p.release(from+at, log)
		p.buffer = p.buffer[len(closer):]
		p.state, searched = next[p.state], 0
	}
}

func (p *parser) Finish(log *feedbench.Log) error {
	p.release(len(p.buffer), log)
	return nil
}

func (p *parser) release(length int, log *feedbench.Log) {
	switch p.state {
	case inReasoning:
		log.Reasoning(string(p.buffer[:length]))
	case inContent:
		log.Content(string(p.buffer[:length]))
	case inCall:
		return
	}
	p.buffer = p.buffer[length:]
}

func (p *parser) deliver(call string, log *feedbench.Log) {
	name, body, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(call), "<function="), ">")
	arguments := map[string]any{}
	for _, parameter := range strings.Split(body, "<parameter=")[1:] {
		key, text, _ := strings.Cut(parameter, ">")
		text, _, _ = strings.Cut(text, "</parameter>")
		text = strings.TrimSuffix(strings.TrimPrefix(text, "\n"), "\n")
		arguments[key] = text
		if p.tools[name].Parameters.Properties[key].Type != "string" && json.Valid([]byte(text)) {
			arguments[key] = json.RawMessage(text)
		}
	}
	encoded, _ := json.Marshal(arguments) // strings and valid JSON cannot fail
	log.ToolStart(p.calls, name)
	log.ToolArgs(p.calls, string(encoded))
	p.calls++
}

func main() {
	feedbench.Serve(feedbench.Abilities{Dialects: []string{"qwen-xml"}}, prepare)
}
