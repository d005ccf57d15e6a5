module feedbench

go 1.22
