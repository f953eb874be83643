package main

import (
	"github.com/sluice/sluice/mapreduce"
	"github.com/sluice/sluice/mapreduce/format"
)

// Customer is what this pipeline needs from the table of customers.
type Customer struct {
	ID      int64
	Country string
}

// Countries gives each customer's country.
type Countries map[int64]string

type customersFile struct {
	Customers mapreduce.File `inject:""`
}

// LoadCountries reads the side file "customers".
func LoadCountries(from customersFile) (Countries, error) {
	countries := Countries{}
	for c, err := range mapreduce.Records(from.Customers, format.Parquet[Customer]()) {
		if err != nil {
			return nil, err
		}
		countries[c.ID] = c.Country
	}
	return countries, nil
}
