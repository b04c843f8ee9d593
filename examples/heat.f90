! Heat spreads over a square plate. Run it as: heat SIZE STEPS
module plates
  implicit none
  real(8), allocatable :: plate(:, :), next(:, :)
contains
  subroutine step(n, change)
    integer, intent(in) :: n
    real(8), intent(out) :: change
    real(8) :: around
    integer :: i, j
    change = 0
    do j = 2, n - 1
      do i = 2, n - 1
        around = plate(i - 1, j) + plate(i + 1, j) + plate(i, j - 1) + plate(i, j + 1)
        next(i, j) = around / 4
        change = max(change, abs(next(i, j) - plate(i, j)))
      end do
    end do
    do j = 2, n - 1
      plate(2:n - 1, j) = next(2:n - 1, j)
    end do
  end subroutine
end module

program heat
  use plates
  implicit none
  character(20) :: word
  integer :: n, steps, time
  real(8) :: change
  call get_command_argument(1, word)
  read (word, *) n
  call get_command_argument(2, word)
  read (word, *) steps
  allocate (plate(n, n), next(n, n))
  plate = 0
  plate(:, 1) = 100
  do time = 1, steps
    call step(n, change)
  end do
  print '(a, f0.6)', 'last change: ', change
end program
