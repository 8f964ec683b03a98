# The words from which the sentence set is made. No phrase names its own category or region,
# and the two splits share none.
dev:
  frames:
    - "In {place} I bought {thing} for ${amount}."
    - "{thing} cost her ${amount} on the way through {place}."
    - "Our team put ${amount} on the card in {place} for {thing}."
    - "He came back from {place} with a ${amount} receipt for {thing}."
  category:
    fuel: [a tank of gasoline, diesel for the lorry, a refill at the pump, regular unleaded]
    groceries: [eggs and flour, a sack of potatoes, fruit for the week, cheese and butter]
    medicine: [aspirin, an asthma inhaler, allergy tablets, a course of penicillin]
    clothing: [a wool sweater, two pairs of socks, a raincoat, a silk blouse]
    electronics: [a laptop, wireless earbuds, a printer, a hard drive]
    lodging: [two nights at an inn, a motel room, a bunk in a dormitory, a stay at a resort]
  region:
    Europe: [Madrid, Vienna, Norway, Dublin, Tuscany]
    Asia: [Seoul, Mumbai, Vietnam, Shanghai, Nepal]
    Africa: [Lagos, Accra, Tanzania, Dakar, Zambia]
    South America: [Lima, Quito, Uruguay, Rio de Janeiro, Bolivia]
    North America: [Boston, Montreal, Texas, Seattle, Alberta]
test:
  frames:
    - "Paid ${amount} for {thing} in {place}."
    - "While visiting {place}, she spent ${amount} on {thing}."
    - "{thing} came to ${amount} during the stop in {place}."
    - "The bill from {place} shows ${amount} for {thing}."
    - "We needed {thing} in {place}, which was ${amount}."
    - "A charge of ${amount} covered {thing} on the trip to {place}."
    - "On his last day in {place} he paid for {thing}: ${amount}."
    - "They claimed ${amount} back for {thing} after a week in {place}."
  category:
    fuel:
      [petrol, forty litres of diesel, gas for the rental car, a full tank, premium unleaded,
       a jerrycan of gasoline, filling up the van, kerosene]
    groceries:
      [milk and bread, a bag of rice, fresh vegetables, apples and bananas, pasta and tomatoes,
       a supermarket run, onions and carrots, cereal and yoghurt]
    medicine:
      [antibiotics, cough syrup, painkillers, insulin, a prescription, malaria pills, eye drops,
       ibuprofen]
    clothing:
      [a pair of jeans, a winter coat, three shirts, a summer dress, a leather jacket,
       a scarf and gloves, pyjamas, a suit and tie]
    electronics:
      [a new phone, headphones, a digital camera, a tablet computer, a monitor, a USB charger,
       a smartwatch, a television]
    lodging:
      [a hotel room, three nights at a hostel, a guesthouse stay, a rented cabin,
       a bed for the night, a holiday apartment, a suite, an overnight stay]
  region:
    Europe: [Paris, Lisbon, Berlin, Poland, Rome, Sweden, Athens, Scotland]
    Asia: [Tokyo, Bangkok, India, Beijing, Singapore, Mongolia, Jakarta, Osaka]
    Africa: [Nairobi, Ghana, Cape Town, Ethiopia, Kampala, Morocco, Senegal, Botswana]
    South America: [Buenos Aires, Chile, Bogotá, Brazil, Peru, São Paulo, Paraguay, Ecuador]
    North America: [Chicago, Toronto, California, New York, Vancouver, Florida, Ottawa, Denver]
