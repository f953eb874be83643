package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// WebLocator asks a service that answers a GET with the name of a country.
type WebLocator struct {
	Service string `inject:""`
	Token   string `inject:""`
}

// Country implements [Locator].
func (w *WebLocator) Country(ctx context.Context, host string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.Service+url.PathEscape(host), nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+w.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", request.URL, response.Status)
	}
	return strings.TrimSpace(string(body)), cmp.Or(err, response.Body.Close())
}
