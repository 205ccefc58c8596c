package launcher

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// architectures are those whose system calls the filter was written for. Both are little-endian.
var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// These are what the filter can answer.
const (
	allow   = unix.SECCOMP_RET_ALLOW
	refuse  = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	unknown = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	// ignore reports success, and does nothing.
	ignore = unix.SECCOMP_RET_ERRNO
	kill   = unix.SECCOMP_RET_KILL_PROCESS
)

// These are offsets in the kernel's struct seccomp_data.
const (
	numberOffset       = 0
	architectureOffset = 4
	argumentsOffset    = 16
)

// x32Bit marks the calls of a second set on amd64, which has other numbers.
const x32Bit = 0x40000000

type instructions = []bpf.Instruction

// filter stops what Landlock does not.
func filter(network bool) instructions {
	socket := answer(refuse)
	if network {
		// A Unix socket would reach local services that trust the user, such as Docker, systemd or PostgreSQL.
		socket = choose(argument(0), allow, refuse, unix.AF_INET, unix.AF_INET6)
	}
	const socketTypeBits = 0xf
	socketType := append(argument(1), bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: socketTypeBits})
	return slices.Concat(
		// A 32-bit call has other numbers, and would pass every test below.
		instructions{
			bpf.LoadAbsolute{Off: architectureOffset, Size: 4},
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: architectures[runtime.GOARCH], SkipTrue: 1},
			bpf.RetConstant{Val: kill},
			bpf.LoadAbsolute{Off: numberOffset, Size: 4},
			bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32Bit, SkipTrue: 1},
			bpf.RetConstant{Val: unknown},
		},

		on(socket, unix.SYS_SOCKET),
		// One of a pair of datagram sockets could send to any other address.
		on(slices.Concat(
			unless(argument(0), unix.AF_UNIX, refuse),
			choose(socketType, allow, refuse, unix.SOCK_STREAM, unix.SOCK_SEQPACKET),
		), unix.SYS_SOCKETPAIR),
		// io_uring opens sockets with no system call. A program that is told there is none does without.
		on(answer(unknown), unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER),

		// Every descendant stays in the group that is killed when the call ends. A refusal would stop the many
		// programs that only want a group for their own children.
		on(answer(ignore), unix.SYS_SETSID, unix.SYS_SETPGID),
		// Such a program, as timeout is, then signals "its" group, and would end the shell that started it.
		on(choose(argument(0), ignore, allow, 0), unix.SYS_KILL),
		// A limit on processor time, set on another process, would kill that.
		on(choose(argument(0), allow, refuse, 0), unix.SYS_PRLIMIT64),
		// These type into a terminal that the program was given as a stream.
		on(choose(argument(1), refuse, allow, unix.TIOCSTI, unix.TIOCLINUX), unix.SYS_IOCTL),

		// These reach what the user's other processes keep outside files, or watch those processes.
		on(answer(refuse),
			unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
			unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL,
			unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
			unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
			unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
			unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_SYSLOG,
		),
		answer(allow),
	)
}

// on runs then, which must answer, if the loaded value is one of values.
func on(then instructions, values ...uint32) (tests instructions) {
	for i, value := range values {
		test := bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: uint8(len(values) - 1 - i)}
		if i == len(values)-1 {
			test.SkipFalse = uint8(len(then))
		}
		tests = append(tests, test)
	}
	return append(tests, then...)
}

// choose answers ifListed if load gives one of values, and otherwise ifNot.
func choose(load instructions, ifListed, ifNot uint32, values ...uint32) instructions {
	return slices.Concat(load, on(answer(ifListed), values...), answer(ifNot))
}

// unless answers, unless load gives the value.
func unless(load instructions, value, action uint32) instructions {
	return slices.Concat(load, instructions{bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: 1}}, answer(action))
}

// argument loads the lower half of an argument. The kernel ignores the upper half of those that are tested here.
func argument(index uint32) instructions {
	return instructions{bpf.LoadAbsolute{Off: argumentsOffset + 8*index, Size: 4}}
}

func answer(action uint32) instructions { return instructions{bpf.RetConstant{Val: action}} }

func applySeccomp(network bool) error {
	assembled, err := bpf.Assemble(filter(network))
	if err != nil {
		return err
	}
	code := make([]unix.SockFilter, len(assembled))
	for i, raw := range assembled {
		code[i] = unix.SockFilter{Code: raw.Op, Jt: raw.Jt, Jf: raw.Jf, K: raw.K}
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	return seccomp(unix.SECCOMP_SET_MODE_FILTER, unsafe.Pointer(&program))
}

func seccompSupported() error {
	if architectures[runtime.GOARCH] == 0 {
		return fmt.Errorf("a sandbox needs amd64 or arm64, and this is %s", runtime.GOARCH)
	}
	action := uint32(kill)
	if err := seccomp(unix.SECCOMP_GET_ACTION_AVAIL, unsafe.Pointer(&action)); err != nil {
		return fmt.Errorf("a sandbox needs seccomp filters, which this kernel or container does not offer (%w)", err)
	}
	return nil
}

func seccomp(operation uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, operation, 0, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}
