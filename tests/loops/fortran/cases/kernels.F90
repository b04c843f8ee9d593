! Each loop's comment has its verdict, and its clauses or a word of its rewrite or first blocker.
module kernels
  use state, only: mesh, particle, grid, next, cube, fixed, scratch, twice, note, sum_of_all => total
  implicit none
contains
  subroutine shaped(x, y, s)
    real(8) :: x(:, :), y(:, :), s
    integer :: i, j
    do j = 1, size(x, 2)  ! proven: private(i) reduction(+:s)
      do i = 1, size(x, 1)  ! proven: reduction(+:s)
        y(i, j) = 2 * x(i, j)
        s = s + x(i, j)
      end do
    end do
    do j = 2, size(x, 2)  ! no:
      do i = 1, size(x, 1)  ! proven:
        y(i, j) = y(i, j - 1) + 1
      end do
    end do
    y = y + x
  end subroutine

  subroutine allocated(n)
    integer, intent(in) :: n
    integer :: i, j, k
    do j = 2, n - 1  ! proven: private(i)
      do i = 2, n - 1  ! proven:
        next(i, j) = grid(i - 1, j) + grid(i + 1, j) + grid(i, j - 1) + grid(i, j + 1)
      end do
    end do
    do k = 1, n  ! proven: private(i, j)
      do j = 2, n  ! no:
        do i = 1, n  ! proven:
          cube(i, j, k) = cube(i, j - 1, k) + grid(i, k)
        end do
      end do
    end do
    do j = 1, n  ! proven: private(i)
      do i = 1, n  ! proven:
        fixed(i, j) = fixed(i, j) + i * j
      end do
    end do
    do i = 1, n  ! proven:
      next(i, 1) = next(i, 3) + 1
    end do
    do j = 1, n  ! proven:
      next(:, j) = next(:, j) + 3 * grid(:, j)
    end do
    do i = 1, n  ! proven: reduction(+:sum_of_all)
      sum_of_all = sum_of_all + next(i, 2)
    end do
  end subroutine

  subroutine scalars(n, x, y, step)
    integer, intent(in) :: n, step
    real(8) :: x(n), y(n), t, drawn, biggest, w(4)
    integer :: i, k, bits
    logical :: fine
    biggest = 0; fine = .true.; bits = 0
    DO I = 1, N  ! proven: reduction(max:biggest) reduction(ior:bits) reduction(.and.:fine)
      BIGGEST = MAX(BIGGEST, X(I))
      fine = fine .and. x(i) > 0
      bits = ior(bits, i)
    END DO
    print *, nint(biggest), fine, bits
    rows: do i = n, 1, -2  ! proven: private(t)
      if (x(i) < 3) cycle rows
      t = twice(x(i))
      y(i) = t
    end do rows
    do i = 1, n, step  ! proven:
      y(i) = y(i) + 1
    end do
    do i = 1, n  ! proven: lastprivate(i)
      y(i) = y(i) + 1
    end do
    print *, i
    do i = 1, n  ! proven: private(w)
      w = x(i)
      w(2) = 1
      y(i) = y(i) + sum(w)
    end do
    do i = 1, n  ! no:
      call note(x(i))
    end do
    k = 0
    do i = 1, n / 2  ! rewrite: counter
      k = k + 2
      y(k) = x(i)
    end do
    do i = 1, n  ! no: early
      if (x(i) > 7) exit
      y(i) = 0
    end do
    do i = 1, 2  ! no: output
      print *, nint(y(i))
    end do
    do i = 1, n  ! no: random_number
      call random_number(drawn)
    end do
    do i = 1, n  ! proven:
      if (x(i) < 0) stop 1
      y(i) = y(i) + mod(x(i), 4d0) + floor(sqrt(x(i)))
    end do
    do concurrent (i = 1:n)  ! rewrite: do i
      y(i) = y(i) + 1
    end do
    k = 0
    do while (k < n)  ! rewrite: do i
      k = k + 1
      y(k) = y(k) + 1
    end do
#ifdef SKIP_FIRST
    do i = 2, n  ! proven:
#else
    do i = 1, n
#endif
      y(i) = y(i) * 2
    end do
  end subroutine

  subroutine aliases(n, x, y)
    integer, intent(in) :: n
    real(8) :: x(n), y(n), a, b, t
    real(8), target :: z(41)
    real(8), pointer :: p(:)
    integer :: i, j
    equivalence (a, b)
    z = 1
    p => z(2:)
    do i = 1, n  ! no:
      p(i) = z(i) + 1
    end do
    print *, nint(z(n))
    do i = 1, n  ! rewrite: equivalence
      a = x(i)
      y(i) = y(i) + b
    end do
    associate (u => t)
      do i = 1, n  ! rewrite: associate
        t = x(i)
        y(i) = y(i) + u
      end do
    end associate
    do i = 1, n  ! rewrite: inside
      t = x(i)
      call add(i)
    end do
    call with_the_hosts
  contains
    subroutine with_the_hosts
      do i = 1, n  ! proven: firstprivate(j, t) lastprivate(i, j, t)
        t = x(i)
        do j = 1, 3  ! proven: lastprivate(j) reduction(+:t)
          t = t + j
        end do
        y(i) = y(i) + t
      end do
    end subroutine
    subroutine add(at)
      integer, intent(in) :: at
      y(at) = y(at) + t
    end subroutine
  end subroutine

  subroutine derived(m, ps)
    type(mesh) :: m
    type(particle) :: ps(:)
    integer :: i
    do i = 1, size(ps)  ! proven:
      ps(i)%x = ps(i)%x + ps(i)%speed
      m%new(i) = m%old(i) + ps(i)%x
    end do
    do i = 2, size(ps)  ! no: `m%new`
      m%new(i) = m%new(i - 1) + 1
    end do
    do i = 1, size(ps)  ! rewrite: `m%mass`
      m%mass = m%mass + m%new(i)
    end do
  end subroutine
end module
