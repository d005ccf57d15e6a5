// Package feedbench makes a Go parser a target of feedbench: implement Parser, and call Serve in main.
package feedbench

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
)

const (
	protocol = 1
	// Starts each reply, so that a parser may print what it likes.
	replyMark = "\n\x1e"
)

// Prepare builds what a server has before the first token, such as its own objects for the tools.
// It is not timed; the function that it returns, which makes the parser, is. An error shows the
// case as unsupported.
type Prepare func(*Turn) (start func() Parser, err error)

// Parser reads one turn. An error or a panic shows the case as failed.
type Parser interface {
	Feed(chunk string, log *Log) error
	Finish(log *Log) error
}

// Turn is a model's output, and the request that it answers.
type Turn struct {
	Chunks       []string
	IDs          [][]uint32        // each chunk's token ids, if a real tokenizer was named
	Tools        []json.RawMessage // each is {"name": ..., "parameters": schema}
	Dialect      string
	Thinking     bool
	StreamTools  bool     `json:"stream_tools"` // the client wants a call's arguments as they come
	Complete     bool     // the request is not streamed, and the text is one chunk
	Prefill      string   // how the prompt ends
	SingleTokens []string `json:"single_tokens"` // the dialect's markers that are one token each
}

// Abilities bound the turns that the harness sends.
type Abilities struct {
	Dialects  []string `json:"dialects"`
	Completes bool     `json:"completes"`           // the parser heeds Turn.Complete
	WholeTags bool     `json:"whole_tags"`          // it relies on no chunk ending inside a tag
	StandIns  []string `json:"stand_ins,omitempty"` // the parts of the server that were replaced
}

type refusal struct{ error }

// Serve answers the harness until it closes standard input.
func Serve(abilities Abilities, prepare Prepare) {
	// The harness gives a target one CPU, and the collector has to share it.
	runtime.GOMAXPROCS(1)
	deferWakeUps()
	reply("ok", map[string]int{"protocol": protocol, "pid": os.Getpid()})
	for requests := json.NewDecoder(os.Stdin); ; {
		var operation string
		var arguments struct{ Case, File string }
		if requests.Decode(&[]any{&operation, &arguments}) != nil {
			return
		}
		if operation == "load" {
			reply("ok", struct {
				Runtime string `json:"runtime"`
				Abilities
			}{"Go " + strings.TrimPrefix(runtime.Version(), "go"), abilities})
		} else if operation == "profile" {
			profile(arguments.File)
			reply("ok", nil)
		} else if lists, err := runCase(operation, arguments.Case, prepare); err == nil {
			reply("ok", lists)
		} else if _, refused := err.(refusal); refused {
			reply("unsupported", err.Error())
		} else {
			reply("failed", err.Error())
		}
	}
}

// Turns and their outcomes are held as JSON, in which the collector has no pointers to follow.
func runCase(operation, path string, prepare Prepare) (lists map[string][]json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	pass, known := passes[operation]
	if !known {
		return nil, refusal{fmt.Errorf("it has no operation %s", operation)}
	}
	var file struct {
		Turns   []json.RawMessage
		Options []string
	}
	must(json.Unmarshal(checked(os.ReadFile(path)), &file))
	lists = map[string][]json.RawMessage{}
	for _, stored := range file.Turns {
		var turn struct {
			Turn
			Options int
		}
		must(json.Unmarshal(stored, &turn))
		must(json.Unmarshal([]byte(file.Options[turn.Options]), &turn.Turn))
		start, err := prepare(&turn.Turn)
		if err != nil {
			return nil, refusal{err}
		}
		request := newRequest(start, turn.Chunks)
		turn.Chunks, turn.IDs = nil, nil
		outcome := pass(request)
		if request.err != nil {
			return nil, request.err
		}
		for name, value := range outcome {
			lists[name] = append(lists[name], checked(json.Marshal(value)))
		}
	}
	return lists, nil
}

func reply(status string, value any) {
	fmt.Printf("%s%s\n", replyMark, checked(json.Marshal([]any{status, value})))
}

func checked[T any](value T, err error) T {
	must(err)
	return value
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
