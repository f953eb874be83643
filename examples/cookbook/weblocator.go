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

// WebLocator asks a service that answers a GET with the name of a country, and a
// POST of several hosts with a line for each.
type WebLocator struct {
	Service string `inject:""`
	Token   string `inject:""`
}

// Country implements [Locator].
func (w *WebLocator) Country(ctx context.Context, host string) (string, error) {
	return w.ask(ctx, http.MethodGet, url.PathEscape(host), "")
}

// Countries implements [BulkLocator].
func (w *WebLocator) Countries(ctx context.Context, hosts []string) ([]string, error) {
	answer, err := w.ask(ctx, http.MethodPost, "", strings.Join(hosts, "\n"))
	return strings.Split(answer, "\n"), err
}

func (w *WebLocator) ask(ctx context.Context, method, path, question string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, w.Service+path, strings.NewReader(question))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+w.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", request.URL, response.Status)
	}
	return strings.TrimSuffix(string(body), "\n"), cmp.Or(err, response.Body.Close())
}
