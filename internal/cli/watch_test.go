package cli

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/adminapi"
)

func TestAWatchPrintsChangesAcrossARestart(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	d.Provision("still", "aws", "")
	d.run("runtimes", "kubeconfig", "still")
	d.Bound("still", "ci", "")
	d.held("demo")
	runtimes, runtime := d.start("runtimes", "list", "-w"), d.start("runtimes", "get", "demo", "-w")
	running := d.start("operations", "list", "--state", "in progress", "-w")
	events := d.start("events", "--limit", "1", "-w", "-o", "json")
	runtimes.prints(`demo .* provisioning`)
	runtime.prints(`State: +provisioning`)
	running.prints(`demo +provision +in progress`)
	events.prints(`"bind"`)

	d.Config.AdminListen = strings.TrimPrefix(d.AdminURL, "http://")
	d.Stop()
	runtimes.prints("still watching")
	d.Start()
	runtimes.prints("answers again")
	d.Garden.ReleaseProject()
	runtimes.prints(`demo .* ready`)
	runtime.prints(`---\nInstance: +demo\nState: +ready`)
	running.prints(`demo +provision +succeeded`)
	d.Deprovision("demo")
	runtimes.prints(`demo .* deleted`)
	d.Unbind("still", "ci")
	d.run("runtimes", "renew", "still")
	events.prints(`"renew-kubeconfig"`)

	for _, p := range []*process{runtimes, runtime, running, events} {
		p.interrupt()
		p.exits(0)
	}
	assert.Equal(t, 1, strings.Count(runtimes.stdout.String(), "INSTANCE"))
	assert.Equal(t, 1, strings.Count(runtimes.stdout.String(), "still"), "to grow older is no change")
	var actions []string
	for stream := json.NewDecoder(strings.NewReader(events.stdout.String())); stream.More(); {
		var event adminapi.Event
		require.NoError(t, stream.Decode(&event))
		actions = append(actions, string(event.Action))
	}
	assert.Equal(t, []string{"bind", "unbind", "renew-kubeconfig"}, actions)

	d.Stop()
	assert.Contains(t, d.refused("runtimes", "list", "-w"), "does not answer", "a broker that never answered is not waited for")
}

func TestPagesAreFollowedUpToTheLimit(t *testing.T) {
	t.Parallel()
	const stored = 2*adminapi.MaxPageSize + 5
	for limit, want := range map[int]int{0: stored, 1: 1, adminapi.MaxPageSize + 1: adminapi.MaxPageSize + 1, stored + 1: stored} {
		items, err := adminapi.CollectPages(limit, func(cursor string, size int) (page []int, next string, _ error) {
			assert.LessOrEqual(t, size, adminapi.MaxPageSize)
			at, _ := strconv.Atoi(cursor)
			for ; at < stored && len(page) < size; at++ {
				page = append(page, at)
			}
			return page, when(at < stored, strconv.Itoa(at)), nil
		})
		require.NoError(t, err)
		require.Len(t, items, want)
		assert.Equal(t, want-1, items[want-1])
	}
}
