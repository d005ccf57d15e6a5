//go:build !linux

package feedbench

func deferWakeUps() {}
