package feedbench

import (
	"runtime"
	"strings"
	"time"
)

// To learn how much of the heap is in use it must be collected, which is too slow for every feed.
const (
	mostCollections   = 64
	leastFeedsBetween = 32
)

var passes = map[string]func(*request) map[string]any{
	"parse": parse, "inspect": inspect, "allocate": allocate,
}

// The chunks are one string, so that the collector has nothing of ours to walk.
type request struct {
	start func() Parser
	text  string
	ends  []int
	log   *Log
	err   error
}

func newRequest(start func() Parser, chunks []string) *request {
	ends, length := make([]int, len(chunks)), 0
	for index, chunk := range chunks {
		length += len(chunk)
		ends[index] = length
	}
	return &request{start, strings.Join(chunks, ""), ends, newLog(length, len(chunks)), nil}
}

// drive does what a server does with a request. Finish counts as the last feed.
func (r *request) drive(afterFeed func()) {
	parser, start := r.start(), 0
	for _, end := range r.ends {
		if r.err = parser.Feed(r.text[start:end], r.log); r.err != nil {
			return
		}
		start = end
		if afterFeed != nil {
			afterFeed()
		}
	}
	if r.err = parser.Finish(r.log); afterFeed != nil {
		afterFeed()
	}
}

func parse(r *request) map[string]any {
	runtime.GC() // our garbage is not the parser's to pay for
	cpuBefore, waitsBefore := readCPU()
	began := readElapsed()
	r.drive(nil)
	elapsed := readElapsed() - began
	cpu, waits := readCPU()
	r.log.joinRuns()
	return map[string]any{
		"cpu": cpu - cpuBefore, "elapsed": elapsed, "waited": waits != waitsBefore,
		"events": r.log.triples(),
	}
}

func inspect(r *request) map[string]any {
	feeds := make([][2]float64, 0, len(r.ends)+1)
	runtime.GC()
	began := readElapsed()
	r.drive(func() {
		feeds = append(feeds, [2]float64{readElapsed() - began, float64(len(r.log.events))})
		began = readElapsed()
	})
	return map[string]any{"feeds": feeds, "events": r.log.triples()}
}

// A feed's peak is what was in use at the last collection, and all that the feed allocated.
func allocate(r *request) map[string]any {
	var heap runtime.MemStats
	collect := func() int64 {
		runtime.GC()
		runtime.ReadMemStats(&heap)
		return int64(heap.HeapAlloc)
	}
	peaks := make([]int64, 0, len(r.ends)+1)
	between := max(len(r.ends)/mostCollections, leastFeedsBetween)
	runtime.GC() // a sync.Pool takes two collections to empty
	ours, inUse := collect(), int64(0)
	r.drive(func() {
		before := heap.TotalAlloc
		runtime.ReadMemStats(&heap)
		peaks = append(peaks, inUse+int64(heap.TotalAlloc-before))
		r.log.clear()
		if len(peaks)%between == 0 {
			inUse = max(collect()-ours, 0)
		}
	})
	runtime.GC()
	retained := max(collect()-ours, 0)
	runtime.KeepAlive(r)
	return map[string]any{"peaks": peaks, "retained": retained}
}

var epoch = time.Now()

func readElapsed() float64 { return time.Since(epoch).Seconds() }
