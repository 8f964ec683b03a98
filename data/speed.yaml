# For the speed benchmark: the labels of `score`, and the functions of `write` and `repair`.
question: >-
  You sort the entries of an expense account. Each entry says what was bought, where and for how
  much. Go by what was bought, not by the place or the amount. Which label fits the text best?
labels:
  fuel: petrol, diesel or electricity for a car, a van or a motorbike, bought at a filling station
  groceries: food and drink from a shop or a market, to be cooked or eaten at home or in the office
  medicine: drugs, with or without a prescription, and dressings and other things from a pharmacy
  clothing: anything that is worn, such as shirts, coats, shoes, hats and uniforms for work
  electronics: computers, phones, cameras and their parts, cables, chargers and accessories
  lodging: a place to sleep while away from home, in a hotel, a hostel, an inn or a rented room
  tickets: fares for a train, a bus, a ferry, a taxi or a flight, and fees for seats and luggage
  postage: stamps, parcels, couriers and the packing that goes with them
  books: printed or digital books, newspapers, journals and maps, bought singly or by subscription
  other: whatever none of the labels above describes

# Each has a statement, a test, and an attempt that fails it.
functions:
  - ["Count the vowels in a text, in either case.", "vowels('AbE') == 2", "def vowels(text):\n    count = 0\n    for letter in text:\n        if letter in 'aeiou':\n            count += 1\n    return count"]
  - ["Give the sum of the even numbers in a list.", "even_sum([1, 2, 4]) == 6", "def even_sum(numbers):\n    total = 0\n    for number in numbers:\n        if number % 2 == 1:\n            total += number\n    return total"]
  - ["Give the initials of a name, in capitals.", "initials('ada king') == 'AK'", "def initials(name):\n    letters = [word[0] for word in name.split()]\n    return ''.join(letters)"]
  - ["Tell whether a year is a leap year.", "is_leap(1900) == False", "def is_leap(year):\n    if year % 4 == 0:\n        return True\n    return False"]
  - ["Give the mean of a list, or 0 if it is empty.", "mean([]) == 0", "def mean(values):\n    total = sum(values)\n    return total / len(values)"]
  - ["Remove repeats from a list, keeping its order.", "unique([3, 1, 3]) == [3, 1]", "def unique(items):\n    seen = set(items)\n    return sorted(seen)"]
  - ["Give the longest word of a text.", "longest('a big ox') == 'big'", "def longest(text):\n    words = text.split()\n    return max(words)"]
  - ["Turn minutes into a pair of hours and minutes.", "split_time(75) == (1, 15)", "def split_time(minutes):\n    hours = minutes / 60\n    rest = minutes % 60\n    return (hours, rest)"]
  - ["Reverse the order of the words in a text.", "flip('to be') == 'be to'", "def flip(text):\n    words = text.split()\n    return ''.join(reversed(words))"]
  - ["Give the factorial of a number.", "factorial(4) == 24", "def factorial(n):\n    result = 1\n    for i in range(1, n):\n        result *= i\n    return result"]
  - ["Keep a number between a low and a high limit.", "clamp(9, 0, 5) == 5", "def clamp(value, low, high):\n    if value < low:\n        return low\n    return value"]
  - ["Add up the digits of a number.", "digit_sum(123) == 6", "def digit_sum(number):\n    total = 0\n    for digit in str(number):\n        total += digit\n    return total"]
  - ["Flatten a list of lists.", "flatten([[1], [2]]) == [1, 2]", "def flatten(lists):\n    result = []\n    for items in lists:\n        result.append(items)\n    return result"]
  - ["Tell whether a word is a palindrome, ignoring case.", "is_mirror('Anna') == True", "def is_mirror(word):\n    backwards = word[::-1]\n    return word == backwards"]
  - ["Count how often each word occurs in a text.", "tally('a a') == {'a': 2}", "def tally(text):\n    counts = {}\n    for word in text.split():\n        counts[word] = 1\n    return counts"]
  - ["Give the second largest number of a list.", "runner_up([1, 5, 3, 2]) == 3", "def runner_up(numbers):\n    ordered = sorted(numbers)\n    return ordered[1]"]
  - ["Turn degrees Celsius into Fahrenheit.", "fahrenheit(10) == 50", "def fahrenheit(celsius):\n    scaled = celsius * 5 / 9\n    return scaled + 32"]
  - ["Tell whether a number is prime.", "is_prime(1) == False", "def is_prime(n):\n    for i in range(2, n):\n        if n % i == 0:\n            return False\n    return True"]
  - ["Give the running totals of a list.", "running([1, 2]) == [1, 3]", "def running(values):\n    totals = []\n    total = 0\n    for value in values:\n        totals.append(total)\n        total += value\n    return totals"]
  - ["Give the extension of a file's name.", "extension('a.b.txt') == 'txt'", "def extension(name):\n    parts = name.split('.')\n    return parts[1]"]
  - ["Swap the keys and values of a dictionary.", "invert({'a': 1}) == {1: 'a'}", "def invert(mapping):\n    result = {}\n    for key, value in mapping.items():\n        result[key] = value\n    return result"]
  - ["Cut a list into pieces of a given size.", "chunks([1, 2, 3], 2) == [[1, 2], [3]]", "def chunks(items, size):\n    return [items[i:i + size] for i in range(len(items))]"]
  - ["Hide all but the last two characters with stars.", "mask('abcd') == '**cd'", "def mask(text):\n    hidden = '*' * len(text)\n    return hidden + text[-2:]"]
  - ["Give the divisors of a number, in order.", "divisors(4) == [1, 2, 4]", "def divisors(n):\n    return [i for i in range(1, n) if n % i == 0]"]
  - ["Turn a title into a lower-case slug with dashes.", "slug('Big Day') == 'big-day'", "def slug(title):\n    words = title.split()\n    return '-'.join(words)"]
  - ["Take a percentage off a price.", "discount(80, 25) == 60", "def discount(price, percent):\n    saving = price * percent / 100\n    return saving"]
  - ["Tell whether a list never decreases.", "rising([1, 1, 2]) == True", "def rising(values):\n    for a, b in zip(values, values[1:]):\n        if a >= b:\n            return False\n    return True"]
  - ["Give the domain of an e-mail address.", "domain('a@b.test') == 'b.test'", "def domain(address):\n    parts = address.split('@')\n    return parts[0]"]
  - ["Move the first item of a list to its end.", "rotate([1, 2, 3]) == [2, 3, 1]", "def rotate(items):\n    first = items[0]\n    return items[1:] + first"]
  - ["Count the numbers above a limit.", "above([1, 5, 7], 5) == 1", "def above(numbers, limit):\n    return len([n for n in numbers if n >= limit])"]
  - ["Give the dot product of two lists.", "dot([1, 2], [3, 4]) == 11", "def dot(first, second):\n    total = 0\n    for a, b in zip(first, second):\n        total += a + b\n    return total"]
  - ["Give the nth Fibonacci number, from 0.", "fibonacci(5) == 5", "def fibonacci(n):\n    a, b = 0, 1\n    for _ in range(n):\n        a, b = b, a + b\n    return b"]
