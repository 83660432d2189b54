package stats

import (
	"maps"
	"math"
	"slices"
)

// bucketGrowth makes each bucket 2% wider than the last, so a percentile is within 1% of the true one.
const bucketGrowth = 1.02

// A Distribution holds positive values in buckets of a fixed relative width. The zero value is empty.
type Distribution struct {
	Count    int
	Min, Max float64
	buckets  map[int]int
}

func bucketOf(value float64) int {
	const smallest = 1e-3 // 0 has no logarithm
	return int(math.Round(math.Log(max(value, smallest)) / math.Log(bucketGrowth)))
}

// Add counts a value.
func (d *Distribution) Add(value float64) {
	if d.Count == 0 {
		*d = Distribution{Min: value, Max: value, buckets: map[int]int{}}
	}
	d.Min = min(d.Min, value)
	d.Max = max(d.Max, value)
	d.Count++
	d.buckets[bucketOf(value)]++
}

// Percentile returns a percentile by nearest rank. The distribution must not be empty.
func (d *Distribution) Percentile(percent int) float64 {
	rank := (d.Count*percent + 99) / 100
	seen := 0
	for _, bucket := range slices.Sorted(maps.Keys(d.buckets)) {
		seen += d.buckets[bucket]
		if seen >= rank {
			middle := math.Pow(bucketGrowth, float64(bucket))
			return min(max(middle, d.Min), d.Max)
		}
	}
	return d.Max
}

// Histogram counts the values in n bins from Min to Max, on a logarithmic scale.
func (d *Distribution) Histogram(n int) []int {
	bins := make([]int, n)
	lowest := bucketOf(d.Min)
	span := bucketOf(d.Max) - lowest + 1
	for bucket, count := range d.buckets {
		bins[(bucket-lowest)*n/span] += count
	}
	return bins
}
