package medallion

import (
	"errors"
	"fmt"
	"strconv"
)

// finish gives a node its checks and layout. What a check holds unique is a key for the tables that read it.
func (r *rowSet) finish(node *Node, checks Checks, layout Layout) error {
	if err := checkBounds(checks); err != nil {
		return fmt.Errorf("checks: %w", err)
	}
	node.Checks, node.Checks.Unique = checks, nil
	for _, names := range checks.Unique {
		columns, err := r.useKey(names)
		if err == nil && len(columns) == 0 {
			err = errors.New("it needs a column")
		}
		if err != nil {
			return fmt.Errorf("checks: unique: %w", err)
		}
		key := columnNames(columns)
		node.Checks.Unique = append(node.Checks.Unique, key)
		if !r.uniqueOn(key) {
			node.Unique, r.keys = append(node.Unique, key), append(r.keys, key)
		}
	}
	if layout.PartitionBy != "" {
		column, err := r.find(layout.PartitionBy)
		if err == nil && !column.typ.IsDate() {
			err = fmt.Errorf("%s is a %s, and not a DATE, DATETIME or TIMESTAMP", column.name, column.typ)
		}
		if err != nil {
			return fmt.Errorf("partitionBy: %w", err)
		}
		node.PartitionBy = column.name
	}
	const mostClustered = 4
	// No value depends on the layout, so it makes no column needed.
	unneeded := rowSet{columns: r.columns, needed: map[origin]bool{}}
	clustered, err := unneeded.useKey(layout.ClusterBy)
	if err == nil && len(clustered) > mostClustered {
		err = fmt.Errorf("BigQuery takes at most %d columns", mostClustered)
	}
	if err != nil {
		return fmt.Errorf("clusterBy: %w", err)
	}
	node.ClusterBy = columnNames(clustered)
	return nil
}

func checkBounds(checks Checks) error {
	least, most := checks.MinRows, checks.MaxRows
	switch {
	case least != nil && *least < 0 || most != nil && *most < 0:
		return errors.New("minRows and maxRows cannot be negative")
	case least != nil && most != nil && *least > *most:
		return fmt.Errorf("minRows, %d, is above maxRows, %d", *least, *most)
	case checks.MaxRejectedShare == "":
		return nil
	}
	if share, err := strconv.ParseFloat(checks.MaxRejectedShare, 64); err == nil && share >= 0 && share <= 1 {
		return nil
	}
	return fmt.Errorf("maxRejectedShare is from 0 to 1, such as 0.05, not %q", checks.MaxRejectedShare)
}
