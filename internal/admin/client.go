package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Client calls the admin API.
type Client struct {
	URL   string
	Token string
}

// Runtimes returns every runtime, following the pages. Tombstones come only if deleted is set.
func (c Client) Runtimes(ctx context.Context, deleted bool) ([]Runtime, error) {
	all, cursor := []Runtime{}, ""
	for {
		page, err := call[RuntimeList](ctx, c, http.MethodGet,
			fmt.Sprintf("/v1/runtimes?limit=%d&deleted=%t&cursor=%s", maxPageSize, deleted, url.QueryEscape(cursor)), nil)
		all, cursor = append(all, page.Runtimes...), page.NextCursor
		if err != nil || cursor == "" {
			return all, err
		}
	}
}

// Runtime returns the status of the runtime that has the given instance id or runtime id.
func (c Client) Runtime(ctx context.Context, id string) (RuntimeStatus, error) {
	return call[RuntimeStatus](ctx, c, http.MethodGet, "/v1/runtimes/"+url.PathEscape(id), nil)
}

// Operation returns an operation with its steps.
func (c Client) Operation(ctx context.Context, id string) (Operation, error) {
	return call[Operation](ctx, c, http.MethodGet, "/v1/operations/"+url.PathEscape(id), nil)
}

// Migrate begins to move a runtime's control plane to another seed.
func (c Client) Migrate(ctx context.Context, id, seed string) (Operation, error) {
	body, err := json.Marshal(Migration{Seed: seed})
	if err != nil {
		return Operation{}, err
	}
	return call[Operation](ctx, c, http.MethodPost, "/v1/runtimes/"+url.PathEscape(id)+"/migrate", body)
}

// RotateKeys has the broker re-encrypt until nothing is left under another key than its first.
func (c Client) RotateKeys(ctx context.Context) (total Rotation, err error) {
	for total.More = true; total.More; {
		step, err := call[Rotation](ctx, c, http.MethodPost, "/v1/keys/rotate", nil)
		if err != nil {
			return total, err
		}
		if total.Key != "" && step.Key != total.Key {
			return total, fmt.Errorf("one replica encrypts under %q and another under %q; wait until all have the same first key", total.Key, step.Key)
		}
		total = Rotation{Key: step.Key, Rotated: total.Rotated + step.Rotated, More: step.More}
	}
	return total, nil
}

func call[T any](ctx context.Context, c Client, method, path string, body json.RawMessage) (reply T, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return reply, fmt.Errorf("--admin-url: %w", err)
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply, fmt.Errorf("the admin port does not answer; is the broker running, and is --admin-url right? %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusMultipleChoices {
		err = json.NewDecoder(response.Body).Decode(&reply)
		return reply, err
	}
	var refusal Message
	if json.NewDecoder(response.Body).Decode(&refusal) != nil || refusal.Description == "" {
		return reply, fmt.Errorf("%s answered %s; is --admin-url right?", c.URL, response.Status)
	}
	return reply, errors.New(refusal.Description)
}
