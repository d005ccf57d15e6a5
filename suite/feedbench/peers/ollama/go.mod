module ollama

go 1.26.0

require (
	feedbench v0.0.0
	github.com/ollama/ollama v0.40.4
)

replace feedbench => ../../drivers/go
