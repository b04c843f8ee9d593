program cases
  use kernels
  use state, only: total, clear
  implicit none
  integer, parameter :: n = 40
  integer :: i, j, order(n), bins(4), repeated(n)
  real(8) :: x(n), y(n), s
  type(mesh) :: m
  type(particle) :: ps(n)
  allocate(grid(n, n), next(n, n), cube(n, n, n), m%old(n), m%new(n))
  do i = 1, n  ! proven:
    x(i) = i
    order(i) = mod(7 * i, n) + 1
    repeated(i) = i / 2 + 1
    ps(i)%x = i
    ps(i)%speed = 2
  end do
  call clear(y)
  do j = 1, n  ! proven:
    grid(:, j) = x + j
  end do
  next = 0; cube = 1; m%old = 1; m%mass = 0; s = 0; bins = 0
  do i = 1, n  ! observed:
    y(order(i)) = x(i)
  end do
  do i = 1, n  ! no: in the traced run `y`
    y(repeated(i)) = y(repeated(i)) / 2 + x(i)
  end do
  do i = 1, n  ! proven: reduction(+:bins)
    bins(mod(order(i), 4) + 1) = bins(mod(order(i), 4) + 1) + 1
  end do
  call allocated(n)
  call shaped(grid, next, s)
  call scalars(n, x, y, 3)
  call aliases(n, x, y)
  call derived(m, ps)
  call old(n, x)
  print '(8f16.3)', s, total, sum(x), sum(y), sum(next), sum(cube), sum(fixed), m%mass
  print *, bins
end program
