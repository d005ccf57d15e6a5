// Ollama's parsers, driven as its chat handler drives them.
package main

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"feedbench"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/model/parsers"
)

var parserNames = map[string]string{
	"qwen-xml": "qwen3.5",
	"hermes":   "qwen3-thinking",
	"glm-4.5":  "glm-4.6",
	"glm-4.7":  "glm-4.7",
	"mistral":  "ministral",
	"harmony":  "harmony",
	"gemma-4":  "gemma4",
}

type stream struct {
	parser parsers.Parser
	calls  int
}

func prepare(turn *feedbench.Turn) (func() feedbench.Parser, error) {
	name := parserNames[turn.Dialect]
	if turn.Thinking && !parsers.ParserForName(name).HasThinkingSupport() {
		return nil, errors.New("it reads no reasoning in this dialect")
	}
	tools := make([]api.Tool, len(turn.Tools))
	for index, tool := range turn.Tools {
		tools[index].Type = "function"
		if err := json.Unmarshal(tool, &tools[index].Function); err != nil {
			return nil, err
		}
	}
	lastMessage := &api.Message{Role: "user", Content: "Go on."}
	think := &api.ThinkValue{Value: turn.Thinking}
	return func() feedbench.Parser {
		parser := parsers.ParserForName(name)
		parser.Init(tools, lastMessage, think)
		return &stream{parser: parser}
	}, nil
}

func (s *stream) Feed(chunk string, log *feedbench.Log) error {
	return s.add(chunk, false, log)
}

func (s *stream) Finish(log *feedbench.Log) error {
	return s.add("", true, log)
}

func (s *stream) add(chunk string, done bool, log *feedbench.Log) error {
	content, thinking, calls, err := s.parser.Add(chunk, done)
	if err != nil {
		return err // the server fails the request
	}
	log.Reasoning(thinking)
	log.Content(content)
	for _, call := range calls {
		arguments, err := json.Marshal(call.Function.Arguments)
		if err != nil {
			return err
		}
		log.ToolStart(s.calls, call.Function.Name)
		log.ToolArgs(s.calls, string(arguments))
		s.calls++
	}
	return nil
}

func main() {
	// The package has this parser, but no name for it.
	parsers.Register("glm-4.6", func() parsers.Parser { return &parsers.GLM46Parser{} })
	dialects := slices.Sorted(maps.Keys(parserNames))
	feedbench.Serve(feedbench.Abilities{Dialects: dialects}, prepare)
}
