module github.com/sluice/sluice/bench

go 1.26.0

replace github.com/sluice/sluice => ..

require github.com/sluice/sluice v0.0.0

require (
	github.com/samber/do/v2 v2.0.0
	github.com/samber/go-type-to-string v1.8.0
	go.uber.org/dig v1.19.0
)
