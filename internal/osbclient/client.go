// Package osbclient calls the Open Service Broker API as a platform does, for `trellis client`.
package osbclient

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pivotal-cf/brokerapi/v10/domain/apiresponses"
)

// Client calls one broker.
type Client struct {
	URL                string
	Username, Password string
	HTTP               *http.Client
}

// StatusError is an answer other than success.
type StatusError struct {
	Status      int
	Description string
}

func (e *StatusError) Error() string {
	message := fmt.Sprintf("the broker answered %d %s: %s", e.Status, http.StatusText(e.Status), e.Description)
	return strings.TrimSuffix(message, ": ")
}

func instancePath(id string) string { return "/v2/service_instances/" + url.PathEscape(id) }

// call sends body, unless it is nil, and decodes a successful answer.
func call[T any](ctx context.Context, c Client, method, path string, body *Request) (reply T, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var encoded []byte
	if body != nil {
		encoded, err = json.Marshal(body)
		if err != nil {
			return reply, err
		}
	}
	address := strings.TrimSuffix(c.URL, "/") + path
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(encoded))
	if err != nil {
		return reply, fmt.Errorf("--broker-url: %w", err)
	}
	request.SetBasicAuth(c.Username, c.Password)
	request.Header.Set("X-Broker-API-Version", "2.17")
	request.Header.Set("Content-Type", "application/json")
	response, err := c.HTTP.Do(request)
	if err != nil {
		return reply, fmt.Errorf("the broker does not answer; is it running, and is --broker-url right? %w", err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return reply, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		var refusal apiresponses.ErrorResponse
		_ = json.Unmarshal(answer, &refusal) // without a description, the status is enough
		return reply, &StatusError{response.StatusCode, refusal.Description}
	}
	if err := json.Unmarshal(answer, &reply); err != nil {
		return reply, fmt.Errorf("%s did not answer like a service broker; is --broker-url right?", c.URL)
	}
	return reply, nil
}
